#include <fmt/core.h>

#include <stdexcept>
#include <unordered_map>

#include "parsers/jobs/recorder/document.h"

namespace gpudiag::jobs {
namespace {

using Id = Document::Id;
using Type = Document::Type;

/// Of marks, and of values that are in no container yet.
constexpr std::size_t kMostOpen = 1'000'000;

/// The opcodes for plain data, named as in Python's pickletools.
enum class Op : unsigned char {
  kProto = 0x80,
  kFrame = 0x95,
  kStop = '.',
  kMark = '(',
  kNone = 'N',
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kLong1 = 0x8a,
  kBinUnicode = 'X',
  kShortBinUnicode = 0x8c,
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kEmptyDict = '}',
  kEmptyList = ']',
  kEmptyTuple = ')',
  kTuple = 't',
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kAppend = 'a',
  kAppends = 'e',
  kSetItem = 's',
  kSetItems = 'u',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kMemoize = 0x94,
  kBinGet = 'h',
  kLongBinGet = 'j',
};

class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : bytes_(bytes) {}

  Document run() && {
    for (Op op = next_op(); op != Op::kStop; op = next_op()) {
      if (!push_scalar(op) && !build_container(op) && !keep_books(op)) {
        fail(fmt::format("opcode 0x{:02x} is not plain data", static_cast<unsigned>(op)));
      }
      if (stack_.size() + marks_.size() > kMostOpen) fail("it is nested too deeply, or has too long a list");
    }
    document_.root = stack_[first_of_top(1)];
    return std::move(document_);
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    throw std::runtime_error(fmt::format("cannot read the pickle at byte {}: {}", position_, why));
  }

  std::string_view take(std::uint64_t size) {
    const std::size_t left = bytes_.size() - position_;
    if (size > left) fail(fmt::format("{} bytes wanted, {} left", size, left));
    position_ += size;
    return bytes_.substr(position_ - size, size);
  }

  std::uint64_t take_unsigned(std::size_t size) {
    const std::string_view bytes = take(size);
    std::uint64_t value = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
      value = value << 8U | static_cast<unsigned char>(*byte);
    return value;
  }

  Id take_signed(std::size_t size) {
    const std::uint64_t value = take_unsigned(size);
    if (size > sizeof(value)) return Document::kNone;
    const std::uint64_t sign = size == 0 ? 0 : std::uint64_t{1} << (8 * size - 1);
    return document_.add_integer(static_cast<std::int64_t>((value ^ sign) - sign));
  }

  Op next_op() { return static_cast<Op>(take_unsigned(1)); }

  bool push(Id id) {
    stack_.push_back(id);
    return true;
  }

  bool push_scalar(Op op) {
    switch (op) {
      case Op::kNone:
        return push(Document::kNone);
      case Op::kNewTrue:
        return push(document_.add_integer(1));
      case Op::kNewFalse:
        return push(document_.add_integer(0));
      case Op::kBinInt:
        return push(take_signed(4));
      case Op::kBinInt1:
        return push(document_.add_integer(static_cast<std::int64_t>(take_unsigned(1))));
      case Op::kBinInt2:
        return push(document_.add_integer(static_cast<std::int64_t>(take_unsigned(2))));
      case Op::kLong1:
        return push(take_signed(take_unsigned(1)));
      case Op::kBinFloat:
        take(sizeof(double));
        return push(Document::kNone);
      case Op::kBinUnicode:
      case Op::kBinBytes:
        return push(document_.add_text(take(take_unsigned(4))));
      case Op::kShortBinUnicode:
      case Op::kShortBinBytes:
        return push(document_.add_text(take(take_unsigned(1))));
      default:
        return false;
    }
  }

  bool build_container(Op op) {
    switch (op) {
      case Op::kEmptyDict:
        return push(document_.add_container(Type::kMap));
      case Op::kEmptyList:
      case Op::kEmptyTuple:
        return push(document_.add_container(Type::kList));
      case Op::kTuple:
        return make_tuple(pop_mark());
      case Op::kTuple1:
        return make_tuple(first_of_top(1));
      case Op::kTuple2:
        return make_tuple(first_of_top(2));
      case Op::kTuple3:
        return make_tuple(first_of_top(3));
      case Op::kAppend:
        return extend(first_of_top(1));
      case Op::kSetItem:
        return extend(first_of_top(2));
      case Op::kAppends:
      case Op::kSetItems:
        return extend(pop_mark());
      default:
        return false;
    }
  }

  bool keep_books(Op op) {
    switch (op) {
      case Op::kProto:
        take(1);
        return true;
      case Op::kFrame:
        take(sizeof(std::uint64_t));
        return true;
      case Op::kMark:
        marks_.push_back(stack_.size());
        return true;
      case Op::kBinPut:
        return remember(take_unsigned(1));
      case Op::kLongBinPut:
        return remember(take_unsigned(4));
      case Op::kMemoize:
        return remember(memo_.size());
      case Op::kBinGet:
        return recall(take_unsigned(1));
      case Op::kLongBinGet:
        return recall(take_unsigned(4));
      default:
        return false;
    }
  }

  std::size_t first_of_top(std::size_t count) const {
    if (stack_.size() < count) fail("its stack is empty");
    return stack_.size() - count;
  }

  std::size_t pop_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) fail("a mark is missing");
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return mark;
  }

  void move_into(Id container, std::size_t first) {
    for (std::size_t i = first; i < stack_.size(); ++i) document_.append(container, stack_[i]);
    stack_.resize(first);
  }

  bool make_tuple(std::size_t first) {
    const Id tuple = document_.add_container(Type::kList);
    move_into(tuple, first);
    return push(tuple);
  }

  bool extend(std::size_t first) {
    if (first == 0) fail("items have no container");
    move_into(stack_[first - 1], first);
    return true;
  }

  bool remember(std::uint64_t key) {
    // A writer remembers each value once, so the memo cannot outgrow the values.
    const Id value = stack_[first_of_top(1)];
    if (memo_.size() > document_.size()) fail("it remembers more values than it has");
    memo_[key] = value;
    return true;
  }

  bool recall(std::uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) fail("it refers to a value that it never stored");
    return push(found->second);
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
  Document document_;
  std::vector<Id> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Id> memo_;
};

}  // namespace

Document read_pickle(std::string_view bytes) { return Unpickler(bytes).run(); }

}  // namespace gpudiag::jobs
