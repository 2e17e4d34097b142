#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/bytes/stream.h"
#include "input/layouts/base64.h"

namespace gpudiag::input {

/// A saved e-mail or a mailbox, read like an archive: its members are the text and the attachments.
class Mail : public ByteSource {
 public:
  struct Part {
    /// Empty for the first text, which goes by the name of the mail.
    std::string name;
    bool is_html = false;
  };

  /// Whether `stream` starts with the headers of a MIME message. Consumes nothing.
  static bool recognises(Stream& stream);

  explicit Mail(Stream& stream) : stream_(stream), is_mailbox_(stream.peek(5).starts_with("From ")) {}
  /// The part before must have been read to its end. HTML that only repeats the text is passed over.
  std::optional<Part> next_part();
  /// The decoded bytes of the current part.
  std::string_view read() override;

 private:
  struct Multipart {
    std::string delimiter;
    bool has_alternatives = false;
  };
  enum class Encoding { kNone, kQuotedPrintable, kBase64 };

  std::string_view peek_line();
  std::string read_headers();
  bool ends_part(std::string_view line);
  void decode(std::string_view line);
  void end_text();

  Stream& stream_;
  bool is_mailbox_;
  /// Those that enclose the current part, outermost first.
  std::vector<Multipart> multiparts_;
  bool headers_follow_ = true;
  bool in_part_ = false;
  Encoding encoding_ = Encoding::kNone;
  Base64Decoder base64_;
  std::string bytes_;
  std::size_t texts_ = 0;
  bool in_text_ = false;
  std::string subject_;
  /// The last text only says that the mail is in HTML.
  bool text_points_to_html_ = false;
};

}  // namespace gpudiag::input
