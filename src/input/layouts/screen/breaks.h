#pragma once

#include <cstdint>
#include <string_view>

#include "input/layouts/screen/row.h"

namespace gpudiag::input {

// What the end of a row, and the start of the next, say about a line being broken there. No text may be empty.

/// Whether a bracket or quotation is open at the end of `row`, and `next` is first to close it.
bool closes_what_is_open(std::string_view row, std::string_view next);
/// Whether `next` seems to finish a word or number of `row`, or opens as no line does.
bool splits_a_word(std::string_view row, std::string_view next);
/// Whether the break lies between two words, with no space left. A terminal keeps that space; filled prose drops it.
bool parts_two_words(std::string_view row, std::string_view next);
/// Whether what stands on both sides of the break, with `gap` spaces between, stands on one row elsewhere.
bool is_whole_elsewhere(const Sample& sample, std::string_view row, std::size_t gap, std::string_view next);
/// How much speaks for `next` being more of `line`, which so far ends in `row`, wherever the edge is.
int weigh_rest(std::string_view line, const Row& row, std::string_view next);

/// Whether `row` ends in a comma or a word such as `the`, as hardly any line does.
bool dangles(std::string_view row);
/// Whether `row` ends as a sentence, a table or a progress bar does.
bool ends_cleanly(std::string_view row);
/// How much speaks for `row` having lost its end, given that it reaches the edge and does not end cleanly.
int weigh_loose_end(const Sample& sample, const Row& row);
/// A hash that is equal for rows whose last words are equally long, so that they end in one column for one reason.
std::uint64_t shape_of_end(std::string_view row);
/// A hash that is equal for rows whose last two words differ only in their numbers.
std::uint64_t wording_of_end(std::string_view row);

}  // namespace gpudiag::input
