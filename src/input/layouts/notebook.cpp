#include "base/strings.h"
#include "input/layouts/json_tokens.h"
#include "input/layouts/layouts.h"
#include "input/layouts/piece_joiner.h"
#include "input/layouts/rewriter.h"

namespace gpudiag::input {
namespace {

using Kind = JsonTokens::Kind;

/// Keeps the streams and tracebacks among the outputs. Source and prose are dropped: they only talk about errors.
class Notebook : public Rewriter {
 public:
  Notebook(Stream& stream, const Layer& layer) : Rewriter(stream), tokens_(stream), layer_(layer) {}

 private:
  bool step() override {
    const Kind kind = tokens_.next();
    if (kind == Kind::kKey) key_ = tokens_.text();
    if (kind == Kind::kOpenObject || kind == Kind::kOpenArray) enter();
    if (kind == Kind::kCloseObject || kind == Kind::kCloseArray) leave();
    if (kind == Kind::kString && outputs_depth_) take_output();
    if (kind == Kind::kEnd) pieces_.flush();
    if (kind == Kind::kEnd && depth_ > 0) layer_.report("is a notebook that is cut off");
    return kind != Kind::kEnd;
  }

  void take_output() {
    if (key_ == "name") stream_name_ = tokens_.text();
    if (key_ != "text" && key_ != "traceback" && key_ != "text/plain") return;
    if (tokens_.is_shortened()) report_shortened_value(layer_);
    const std::uint64_t number = tokens_.line_ends() + 1;
    if (key_ == "text") return pieces_.add(stream_name_, number, "", tokens_.text());
    pieces_.flush();
    write_message(number, "", tokens_.text());
  }

  void enter() {
    ++depth_;
    if (!outputs_depth_ && key_ == "outputs") outputs_depth_ = depth_;
  }

  void leave() {
    if (outputs_depth_ == depth_) {
      outputs_depth_.reset();
      pieces_.flush();
    }
    if (depth_ > 0) --depth_;
    key_.clear();
  }

  JsonTokens tokens_;
  const Layer& layer_;
  PieceJoiner pieces_{*this};
  std::string key_;
  std::string stream_name_;
  std::uint64_t depth_ = 0;
  std::optional<std::uint64_t> outputs_depth_;
};

}  // namespace

std::unique_ptr<ByteSource> open_notebook(Stream& stream, std::string_view sample, const Layer& layer) {
  if (!trim_left(sample).starts_with('{')) return nullptr;
  // Some services put the notebook's metadata first, which the state of widgets makes long.
  const auto has = [&](std::string_view key) { return contains(sample, key); };
  const auto has_object = [&](std::string_view key) { return trim_left(after(sample, key)).starts_with('{'); };
  const bool has_metadata = has("\"metadata\"") && (has_object("\"kernelspec\":") || has_object("\"widgets\":"));
  if (!has("\"cell_type\"") && !has("\"nbformat\"") && !has_metadata) return nullptr;
  return std::make_unique<Notebook>(stream, layer);
}

}  // namespace gpudiag::input
