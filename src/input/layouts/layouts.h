#pragma once

#include <memory>
#include <string_view>

#include "input/bytes/ledger.h"
#include "input/bytes/stream.h"

namespace gpudiag::input {

// A layout is a way of saving a log that changes its lines as a whole. Each of these functions judges by `sample`, the
// start of `stream`, and gives the log as ordinary lines, or null if the layout is another.

/// journalctl -o json, dmesg -J and Docker's json-file
std::unique_ptr<ByteSource> open_json_log(Stream& stream, std::string_view sample, const Layer& layer);
/// journalctl -o export
std::unique_ptr<ByteSource> open_journal_export(Stream& stream, std::string_view sample, const Layer& layer);
/// What the cells of a Jupyter notebook printed
std::unique_ptr<ByteSource> open_notebook(Stream& stream, std::string_view sample, const Layer& layer);
/// The files below /var/log/pods of a Kubernetes node
std::unique_ptr<ByteSource> open_container_log(Stream& stream, std::string_view sample, const Layer& layer);
/// A quotation in an e-mail
std::unique_ptr<ByteSource> open_quoted_lines(Stream& stream, std::string_view sample, const Layer& layer);
/// grep -n and cat -n
std::unique_ptr<ByteSource> open_numbered_lines(Stream& stream, std::string_view sample, const Layer& layer);
/// The same among other lines, if the sample is all of the text
std::unique_ptr<ByteSource> open_numbered_runs(Stream& stream, std::string_view sample, const Layer& layer);
/// Lines that a terminal or a mail program wrapped, or that were cut at one column
std::unique_ptr<ByteSource> open_screen_copy(Stream& stream, std::string_view sample, const Layer& layer);
/// The same for the end of a text, above which lines stay broken
std::unique_ptr<ByteSource> open_end_of_screen_copy(Stream& stream, std::string_view sample, const Layer& layer);

inline std::unique_ptr<ByteSource> open_layout(Stream& stream, std::string_view sample, const Layer& layer) {
  for (const auto open : {open_notebook, open_json_log, open_journal_export, open_numbered_lines, open_screen_copy,
                          open_container_log, open_quoted_lines, open_numbered_runs}) {
    if (auto source = open(stream, sample, layer)) return source;
  }
  return nullptr;
}

/// Passes on a long text whose start, `sample`, shows no layout, and judges its end anew. That is where a paste is
/// added, and where a job prints its first long lines.
std::unique_ptr<ByteSource> open_late_layout(Stream& stream, std::string_view sample, const Layer& layer);

}  // namespace gpudiag::input
