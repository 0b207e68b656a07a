#pragma once

#include <memory>
#include <orthant/option_table.hpp>
#include <string>
#include <vector>

#include "base/record.hpp"
#include "methods/assumptions.hpp"
#include "methods/separator.hpp"
#include "prepare/frame.hpp"
#include "samples/output.hpp"

namespace orthant::methods {

/// How a model turns one source's raw samples into sources.
struct Application {
  samples::Projection projection;
  kernels::Readout readout;
  /// What to read in the source's place, if anything.
  std::unique_ptr<samples::Source> stand_in;
  /// Per valid sample.
  std::optional<double> log_likelihood;

  const samples::Source& to_read(const samples::Source& source) const {
    return stand_in ? *stand_in : source;
  }
  samples::Columns columns(const samples::Source& source, Precision precision) const {
    return {to_read(source), projection, precision, readout};
  }
  friend void serialize(auto& archive, Application& a) { archive(a.projection, a.readout); }
};

/// All that the rest of the library knows of a method. The defaults suit one whose sources are a
/// linear function of the samples.
class Definition {
 public:
  struct Facts {
    std::string help;
    std::vector<Optimizer> optimizers;
    /// By name, the options that it takes and some other method does not.
    std::vector<std::string> own_options;
    /// What to add to those options' help.
    std::map<std::string, std::string> option_help;
  };

  virtual ~Definition() = default;

  virtual Facts facts() const = 0;
  /// Throws `InputError` for options that do not go together.
  virtual void check(const Options& /*options*/) const {}
  virtual prepare::Needs needs(const Options& options) const;
  /// The separator keeps references to the arguments.
  virtual std::unique_ptr<Separator> separator(const prepare::Frame& frame,
                                               const Options& options) const = 0;

  /// Those of the model that a fit has arrived at.
  virtual Assumptions assumptions(const Options& /*options*/, const Summary& /*summary*/) const {
    return {};
  }

  /// Collective; it may read the source.
  /// @param likelihood_precision If the likelihood is wanted, that of its pass.
  virtual Application application(const samples::Team& team, const Model& model,
                                  const samples::Source& source,
                                  std::optional<Precision> likelihood_precision) const;

  /// The model's parts beyond those that every method has.
  virtual void check_parts(const Model& /*model*/) const {}
  virtual void store(const Model& model, Record& record) const;
  virtual void restore(const Record& record, Model& model) const;

  /// The matrix whose product with the true mixing shows how well the model separates.
  virtual Matrix unmixing_to_score(const Model& model) const { return to_matrix(model.unmixing); }
  /// Its own errors for a step of the history, given the true mixing of the stored samples.
  virtual std::map<std::string, double> errors(const Options& /*options*/,
                                               const optimize::Monitor::Step& /*step*/,
                                               const Matrix& /*true_mixing*/) const {
    return {};
  }
};

const Definition& definition_of(Method method);
Method method_of(const Model& model);
inline const Definition& definition_of(const Model& model) {
  return definition_of(method_of(model));
}

/// Throws `InputError` for options that are out of range, clash, or that the method would ignore.
void check_options(const Job& job);
/// The methods that take an option; none if all do.
std::vector<Method> takers_of(const std::string& option);
/// Refuses what can be seen to fail before any sample is read.
void check_against_shape(const samples::Source& source, const Options& options);
/// Throws `InputError` if a caller has put a model together wrongly.
void check_model(const Model& model);
/// For `Definition::check_parts`.
void require_part(bool is_sound, const char* part);
/// Of this size, and finite.
bool is_matrix(const Table& table, Index rows, Index columns);

/// What a model knows of the levels of a source's inputs.
struct KnownLevels {
  /// For `samples::LevelledSource`.
  Table levels;
  /// If the model has levels, the inputs that it was not fitted on. Theirs are zero.
  Index strangers = 0;
};
/// Collective.
KnownLevels known_levels(const samples::Team& team, const Model& model,
                         const samples::Source& source);

/// The scaling that gives a model's used channels zero mean and unit variance.
kernels::Scaling scaling_of(const Model& model);
/// Adds back the mean that a projection took from matrix (x - offset).
AffineMap recentring(const Model& model, const Matrix& matrix);

}  // namespace orthant::methods

// Each method's folder defines this function.
#define ORTHANT_DECLARE(name)              \
  namespace orthant::name {                \
  const methods::Definition& definition(); \
  }
ORTHANT_METHODS(ORTHANT_DECLARE)
#undef ORTHANT_DECLARE
