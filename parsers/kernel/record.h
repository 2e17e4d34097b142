#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "scan/parser.h"

namespace gpudiag {

/// Sink::start for a record of the kernel's log.
Event start_record(const Sink& sink, std::string_view kind);

/// The hexadecimal number that follows the first `marker`, with or without `0x`.
std::optional<std::uint64_t> hex_after(std::string_view text, std::string_view marker);
/// The decimal digits that follow the first `marker`.
std::string_view digits_after(std::string_view text, std::string_view marker);
/// Sets `0x1f`, or nothing if there is no value.
void set_hex(Fields& fields, std::string_view name, std::optional<std::uint64_t> value);

/// `DRIVER 0000:01:00.0: message`, as the kernel prints everything about a PCI device.
struct DeviceMessage {
  std::string_view driver;
  std::string_view address;
  std::string_view message;
};
std::optional<DeviceMessage> split_device_message(std::string_view text);
/// start_record with the fields `device` and `driver`.
Event start_device_record(const Sink& sink, std::string_view kind, const DeviceMessage& from);
/// The normal form of the PCI address that `text` begins with; empty if it begins with none.
std::string leading_pci_address(std::string_view text);

/// A parser whose event spans several lines, and is emitted when the next one starts or the block expires.
class RecordParser : public LineParser {
 public:
  void on_expiry(Sink& sink) override { flush(sink); }

 protected:
  /// Emits the open event, and opens this one.
  Event& open(Event event, Sink& sink);
  void flush(Sink& sink);
  /// Makes the open event cover this line too.
  void extend(const Line& line);
  /// Lines since the last one that the open event covers.
  std::uint64_t lines_skipped(const Line& line) const;
  /// Holds the block until more than `limit` lines in a row were not part of it.
  Next hold_for(std::uint64_t limit, const Line& line, Sink& sink);
  /// Called once for each event, just before it is emitted.
  virtual void finish(Event& /*event*/, Sink& /*sink*/) {}

  std::optional<Event> event_;

 private:
  std::uint64_t covered_up_to_ = 0;
};

}  // namespace gpudiag
