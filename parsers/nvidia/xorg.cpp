// A crash of the X server: `(EE) Backtrace:`, its frames, and the signal. Also the version of its NVIDIA driver.

#include "base/pattern.h"
#include "base/strings.h"
#include "scan/parser.h"

namespace gpudiag {
namespace {

constexpr std::size_t kMaxXorgFrames = 64;

class XorgParser : public LineParser {
 public:
  Next on_line(const Line& line, Sink& sink) override {
    static const Pattern frame(R"(^\d+: (\S+) \()");
    static const Pattern caught(R"(^Caught signal \d+ \((?P<signal>[^)]+)\))");
    static const Pattern banner(R"(NVIDIA dlloader X Driver +(\d+\.[\d.]*\d))");
    const std::string_view text = trim(after(line.text, "(EE)"));
    if (const Match version = banner.search(line.text)) {
      // The server's logs outlive the driver that wrote them.
      sink.fact("driver", version[1], Trust::kImplied);
    } else if (text.starts_with("Backtrace:")) {
      stack_.clear();
    } else if (const Match match = frame.search(text)) {
      // The X server names the nearest export, which is seldom the function, so only the module is kept.
      if (stack_.size() < kMaxXorgFrames)
        stack_.push_back({.module = std::string(match[1]), .input_line = line.number});
    } else if (const Match signal = caught.search(text)) {
      Event event = sink.start("xorg.crash", signal);
      event.stack = std::move(stack_);
      stack_.clear();
      sink.emit(std::move(event));
    }
    return Next::kRelease;
  }

 private:
  Stack stack_;
};

}  // namespace

LineFormat xorg_format() {
  return {.name = "xorg",
          .triggers = {"NVIDIA dlloader X", "(EE) Backtrace", "(EE) Caught signal",
                       "(EE) 0: ", "(EE) 1: ", "(EE) 2: ", "(EE) 3: ", "(EE) 4: ", "(EE) 5: ", "(EE) 6: ", "(EE) 7: "},
          .create = create_parser<XorgParser>,
          .stale_marks = {"dlloader X", "(EE) Back", "(EE) Caught", ") [0x"}};
}

}  // namespace gpudiag
