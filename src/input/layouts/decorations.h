#pragma once

#include <memory>
#include <string_view>

#include "input/bytes/ledger.h"
#include "input/bytes/stream.h"

namespace gpudiag::input {

constexpr std::string_view kEndOfPowerShellRecord = "+ FullyQualifiedErrorId : NativeCommandError";

/// Takes off what a viewer or a shell added to a log of any layout: line ends that are spelled out as `^M` or `<br>`,
/// the tags of a saved page, or the error record that PowerShell builds around a program's first line on stderr. Null
/// if `sample` shows none.
std::unique_ptr<ByteSource> open_decorated(Stream& stream, std::string_view sample, const Layer& layer);

}  // namespace gpudiag::input
