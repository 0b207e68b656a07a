#include "base/option_row.hpp"

#include <iterator>
#include <sstream>

#include "base/matrix.hpp"

namespace orthant {
namespace {

void check_matrix(const std::optional<Table>& table, const std::string& option, bool may_be_zero) {
  if (!table) return;
  if (table->rows < 1 || table->columns < 1 ||
      std::ssize(table->values) != table->rows * table->columns || !to_matrix(*table).allFinite())
    throw InputError(fmt::format("`{}`: the matrix must hold finite numbers only", option));
  if (!may_be_zero && to_matrix(*table).cwiseAbs().colwise().maxCoeff().minCoeff() == 0)
    throw InputError(fmt::format("`{}`: a column is all zero; give other values", option));
}

}  // namespace

Row& Row::parsed_by(const std::function<bool(Job&, const std::string&)>& parser,
                    const std::string& wanted) {
  parse = [parser, wanted, own = name](Job& job, const std::string& text) {
    if (!parser(job, text)) throw InputError(fmt::format("`{}` {}: give {}", own, text, wanted));
  };
  return *this;
}

Row& Row::read_from(std::optional<Table> Options::*field, const std::string& dataset) {
  matrix = field;
  usual_dataset = dataset;
  parse = [own = name](Job& job, const std::string& text) { job.options.matrix_files[own] = text; };
  return checked_by(
      [field, own = name](const Job& job) { check_matrix(job.options.*field, own, false); });
}

Row& Row::may_be_zero() {
  return checked_by([field = matrix, own = name](const Job& job) {
    check_matrix(job.options.*field, own, true);
  });
}

Row& Row::or_number() {
  may_be_scalar = true;
  parse = [field = matrix, name_file = parse](Job& job, const std::string& text) {
    const std::optional<double> number = parse_number<double>(text);
    if (!number) return name_file(job, text);
    job.options.*field = Table{1, 1, {*number}};
  };
  return *this;
}

Row& Row::within(double least, double most) {
  return checked_by([least, most, get = value, own = name](const Job& job) {
    const Json given = get(job);
    if (given.is_null() || (given == "inf" && std::isinf(most)) ||
        (given.is_number() && given.get<double>() >= least && given.get<double>() <= most))
      return;
    throw InputError(fmt::format(
        "`{}` {}: must be at least {}{}", own,
        given.is_number() ? fmt::to_string(given.get<double>()) : given.get<std::string>(), least,
        std::isfinite(most) ? fmt::format(", and at most {}", most) : ""));
  });
}

Row& Row::checked_by(std::function<void(const Job&)> rule) {
  check = std::move(rule);
  return *this;
}

Row& Row::recorded(Recording when, const std::string& as) {
  recording = when;
  if (!as.empty()) key = as;
  return *this;
}

Row& Row::only_in(const std::string& takers) {
  std::istringstream words(takers);
  commands.assign(std::istream_iterator<std::string>(words), {});
  return *this;
}

}  // namespace orthant
