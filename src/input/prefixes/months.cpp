#include "input/prefixes/months.h"

#include <array>
#include <string>
#include <unordered_map>

#include "base/strings.h"

namespace gpudiag::input {
namespace {

constexpr std::size_t kLongestName = 32;
constexpr std::array<std::string_view, 12> kEnglish{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                    "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

/// ASCII letters are in lower case. Croatian is left out, because its `lip`, `srp` and `lis` are other months in
/// Polish and Czech.
constexpr std::array<std::string_view, 12> kNames{
    "jan january januar januari jän jänner janv janvier ene enero gen gennaio janeiro ian sty led tammi oca "
    "янв января січ Ιαν",
    "feb february februar februari févr fév février febrero febr febbraio fev fevereiro lut úno helmi Şub şub "
    "фев февр февраля лют Φεβ",
    "mar march mär märz mrz mars marzo março maart mrt marts maret márc bře maalis мар марта бер Μαρ Μάρ",
    "apr april avr avril abr abril aprile ápr kwi dub huhti nis апр апреля кві Απρ",
    "may mai mayo maio mag maggio mei maj máj kvě touko мая май тра Μαΐ Μάι",
    "jun june juni juin junio junho giu giugno iun jún cze čen kesä haz июн июня чер Ιουν Ιούν",
    "jul july juli juil juill juillet julio julho lug luglio iul júl lip čec heinä tem июл июля лип Ιουλ Ιούλ",
    "aug august augustus août aoû ago agosto agu ags sie srp elo ağu авг августа сер Αυγ Αύγ",
    "sep sept september septembre septiembre set settembre setembro szept wrz zář syys eyl сен сент сентября вер Σεπ",
    "oct october okt oktober octobre octubre ott ottobre out outubro paź říj loka eki окт октября жов Οκτ",
    "nov november novembre noviembre novembro noi lis marras kas ноя нояб ноября лис Νοε Νοέ",
    "dec december dez dezember dezembro déc décembre dic diciembre dicembre des desember gru pro joulu ara "
    "дек декабря гру Δεκ",
};

std::unordered_map<std::string_view, int> index_names() {
  std::unordered_map<std::string_view, int> months;
  int month = 0;
  for (const std::string_view names : kNames) {
    ++month;
    for (const std::string_view name : split_words(names)) months.emplace(name, month);
  }
  return months;
}

/// Chinese, Japanese and Korean number their months.
std::optional<int> numbered_month(std::string_view word) {
  const auto number = parse_int(consume_while(word, is_digit));
  if (!number || *number < 1 || *number > 12 || (word != "月" && word != "월")) return std::nullopt;
  return static_cast<int>(*number);
}

}  // namespace

std::optional<int> month_named(std::string_view word) {
  if (word.ends_with('.')) word.remove_suffix(1);
  if (word.size() < 3 || word.size() > kLongestName) return std::nullopt;
  for (std::size_t i = 0; i < kEnglish.size(); ++i) {
    if (word.size() == 3 && word[2] == kEnglish[i][2] && word.starts_with(kEnglish[i])) return static_cast<int>(i) + 1;
  }
  if (is_digit(word.front())) return numbered_month(word);
  static const auto months = index_names();
  const auto found = months.find(lower(word));
  return found == months.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace gpudiag::input
