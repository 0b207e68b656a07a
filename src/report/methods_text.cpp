#include "report/methods_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/matrix.hpp"
#include "report/markup.hpp"

namespace orthant::report {
namespace {

/// Relative; it allows for the rounding of stored samples.
constexpr double same_within = 1e-6;

using Named = std::pair<std::string_view, std::string_view>;

/// Sentences cite these by their keys.
constexpr std::array works{
    Named("@orthant",
          "The Orthant developers, \"Orthant: blind source separation for data too large for one "
          "machine\" (software)."),
    Named("@oja",
          "E. Oja and M. Plumbley, \"Blind separation of positive sources by globally convergent "
          "gradient search\", Neural Computation 16 (2004)."),
    Named("@petersen",
          "K. B. Petersen and O. Winther, \"The EM algorithm in independent component analysis\", "
          "Proc. IEEE ICASSP (2005)."),
    Named("@winter", "M. E. Winter, \"N-FINDR\", Proc. SPIE 3753 (1999)."),
    Named("@lee",
          "T.-W. Lee, M. Girolami and T. J. Sejnowski, \"Independent component analysis using an "
          "extended infomax algorithm for mixed subgaussian and supergaussian sources\", Neural "
          "Computation 11, 417-441 (1999)."),
    Named("@ablin",
          "P. Ablin, J.-F. Cardoso and A. Gramfort, \"Faster independent component analysis by "
          "preconditioning with Hessian approximations\", IEEE Trans. Signal Process. 66, "
          "4040-4049 (2018)."),
    Named("@hyvarinen",
          "A. Hyvärinen, \"Fast and robust fixed-point algorithms for independent component "
          "analysis\", IEEE Trans. Neural Netw. 10, 626-634 (1999)."),
    Named("@lawson", "C. L. Lawson and R. J. Hanson, Solving Least Squares Problems (1974)."),
    Named("@heinz",
          "D. C. Heinz and C.-I Chang, IEEE Trans. Geosci. Remote Sens. 39, 529-545 (2001).")};

/// By the name that a result records for its optimizer, refinement or method: the first listed.
constexpr std::array approaches{
    Named("fastica",
          "The sources were taken to be signed and independent, and found by symmetric FastICA "
          "with the tanh nonlinearity @hyvarinen."),
    Named("pca",
          "The sources were taken to be non-negative and independent, and found by non-negative "
          "principal component analysis of the whitened data @oja."),
    Named("none",
          "The sources were found by non-negative independent component analysis: the whitened "
          "data were rotated until they were least negative @oja."),
    Named("shape",
          "The sources were found by non-negative independent component analysis @oja, refined by "
          "learning each source's score function without the constraint of whiteness."),
    Named("floor",
          "The sources were found by non-negative independent component analysis @oja, refined by "
          "maximum likelihood under exponential densities with a learned lower edge."),
    Named("cone",
          "The sources were found by non-negative independent component analysis @oja, refined to "
          "the smallest cone that holds the data, which lets the sources correlate."),
    Named("mixture",
          "The data were modelled as a physical mixture, with non-negative spectra and sources "
          "that need not be independent. Starts from the purest points (N-FINDR @winter) and from "
          "the smallest enclosing cone were refined by alternating, robustly weighted non-negative "
          "least squares @lawson, and the candidate with the most evidence was kept."),
    Named("ica",
          "The sources were taken to be signed and independent, and found by maximum-likelihood "
          "independent component analysis with the densities of extended Infomax @lee, by "
          "preconditioned L-BFGS @ablin."),
    Named("noisy",
          "The data were modelled as a mixture of independent sources with Gaussian noise, and the "
          "model was fitted through its likelihood @petersen; the sources are posterior means.")};

/// "a", "a and b", "a, b and c"
std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = items.back();
  items.pop_back();
  return fmt::format("{} and {}", fmt::join(items, ", "), last);
}

class Writer {
 public:
  /// Adds a sentence, which may hold the user's words.
  void say(const std::string& sentence) {
    if (!sentence.empty()) text_.paragraph += (text_.paragraph.empty() ? "" : " ") + sentence;
  }

  /// Turns the keys of works in our own words into numbers.
  std::string cite(std::string_view words) {
    std::string text(words);
    for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at + 1)) {
      for (const auto& [key, work] : works) {
        if (text.compare(at, key.size(), key) != 0) continue;
        std::vector<std::string>& cited = text_.references;
        const auto number = std::ranges::find(cited, work) - cited.begin();
        if (number == std::ssize(cited)) cited.emplace_back(work);
        text.replace(at, key.size(), fmt::format("[{}]", number + 1));
      }
    }
    return text;
  }

  const MethodsText& text() const { return text_; }

 private:
  MethodsText text_;
};

std::string_view approach_of(const Content& content) {
  for (const char* fact : {"optimizer", "refinement", "method"})
    for (const auto& [name, words] : approaches)
      if (content.fit.text(fact) == name) return words;
  return {};
}

std::string data_sentence(const Content& content) {
  const Index d = content.model.mixing.rows;
  const Index used = std::ssize(indices_of(content.model.channels_used));
  std::string text = counted(static_cast<double>(d), "channel");
  if (used < d) text = fmt::format("{} of {}", used, text);
  if (const std::optional<Coordinate>& axis = content.model.reading.channel_coordinate)
    text += fmt::format(" ({})", coordinate_text(*axis, d));
  if (content.has_fit()) text = counted(content.fit.number("samples"), "sample") + " in " + text;
  if (content.fit.texts.contains("inputs") && content.fit.texts.at("inputs").size() > 1)
    text += fmt::format(", joined from {} inputs,", content.fit.texts.at("inputs").size());
  return fmt::format("Data of {} were separated into {}", text,
                     counted(static_cast<double>(content.model.mixing.columns), "source"));
}

std::string selection_sentences(const Facts& fit) {
  std::vector<std::string> left_out;
  for (const auto& [name, noun] :
       {Named("masked_samples", "masked sample"), Named("invalid_samples", "invalid sample"),
        Named("outliers", "outlier"), Named("saturated_samples", "saturated sample")})
    if (const double count = fit.number(std::string(name)); count > 0)
      left_out.push_back(counted(count, std::string(noun)));
  if (fit.has("fit_masks"))
    left_out.emplace_back("the samples that a further mask excluded from it");
  return left_out.empty() ? "" : "The fit left out " + listed(left_out) + ".";
}

std::string weights_sentence(const Content& content) {
  if (content.options.number("standardize") != 0)
    return "The channels were scaled to unit variance.";
  if (content.options.number("photon-weights") != 0)
    return "The channels were weighted for photon noise, by the inverse root of their means.";
  std::vector<double> weights = content.model.channel_weights;
  std::erase(weights, 0);
  const bool are_even =
      weights.empty() || to_vector(weights).isApproxToConstant(weights[0], same_within);
  return are_even || !content.has_fit() ? ""
                                        : "The channels were weighted by their estimated noise.";
}

std::string known_sentence(const Content& content) {
  const double known = content.fit.number("known_columns");
  if (known == 0)
    return content.options.has("fixed-columns") ? "Some spectra were known, and held fixed." : "";
  std::vector<std::string> names = content.model.source_names;
  names.resize(static_cast<std::size_t>(std::clamp(known, 0.0, static_cast<double>(names.size()))));
  std::erase(names, "");
  return fmt::format("Known spectra were held fixed for {}{}{}.",
                     content.has_search() ? counted(known, "source") : "all sources",
                     names.empty() ? "" : " (" + listed(names) + ")",
                     content.has_search() ? "" : ", so none was estimated");
}

std::string count_sentence(const Content& content) {
  if (content.summary.selection.contains("bic"))
    return "The number of sources was chosen by the Bayesian information criterion.";
  if (content.options.has("variance-share"))
    return fmt::format("The number of sources was that which holds {:g}% of the variance.",
                       100 * content.options.number("variance-share"));
  return content.options.has("sources")
             ? "The number of sources was given."
             : "The number of sources was taken from the eigenvalues of the covariance.";
}

std::string noise_sentence(const Content& content) {
  if (!content.model.noisy) return {};
  std::vector<std::string> priors;
  for (const SourcePrior& prior : content.model.noisy->priors)
    if (std::ranges::count(priors, prior.name) == 0) priors.push_back(prior.name);
  const std::string kind =
      content.options.has("noise") ? content.options.text("noise") : "isotropic";
  return fmt::format(
      "The priors were of the {} kind, the E-step was {}, and the noise was {}.", listed(priors),
      content.fit.text("e_step"),
      content.fit.number("noise_is_estimated") != 0 ? "estimated as " + kind : "given or assumed");
}

void describe_search(const Content& content, Writer& writer) {
  writer.say(count_sentence(content));
  writer.say(writer.cite(approach_of(content)));
  const Facts& options = content.options;
  const bool was_free = (!options.has("refine") || options.text("refine") == "auto") &&
                        !options.has("fixed-columns") && !options.has("positive-mixing") &&
                        options.text("optimizer") == "lbfgs";
  if (content.fit.has("refinement") && was_free)
    writer.say("The program chose this model from the data.");
  writer.say(noise_sentence(content));
  if (options.has("positive-mixing")) writer.say("The mixing was constrained to be non-negative.");
  if (content.model.levels.rows > 0) writer.say("Each input kept its own mean level.");
  if (const std::vector<double>& stability = content.summary.stability; !stability.empty())
    writer.say(fmt::format(
        "In {} on parts of the data, the sources' stability, from 0 to 1, was at least {:.2f}.",
        counted(static_cast<double>(content.summary.restarts.size()), "restart"),
        std::ranges::min(stability)));
}

std::string doubts_sentence(const Content& content) {
  if (!content.has_fit())
    return "[The record of the fit was not found: add its method and its doubts from its own "
           "report.]";
  if (!content.fit.has("doubts"))
    return "This version did not check the fit against the model's assumptions.";
  if (content.summary.doubts.empty()) return "The program's checks raised no doubt about the fit.";
  return fmt::format("The program's checks raised {} about the fit: \"{}\".",
                     counted(static_cast<double>(content.summary.doubts.size()), "doubt"),
                     fmt::join(content.summary.doubts, "\"; \""));
}

}  // namespace

std::string offset_sentence(const Content& content) {
  const Vector offset = to_vector(content.model.offset);
  if (!offset.isZero(0) && offset.isApprox(to_vector(content.model.mean), same_within))
    return "Each channel's mean was subtracted.";
  if (content.options.has("offset")) return "A known dark level was subtracted.";
  if (content.fit.has("dark_level"))
    return fmt::format(
        "A dark level, of {:.4g} on average, was estimated from the data and subtracted.",
        content.fit.number("dark_level"));
  if (!content.has_fit() || offset.isZero(0)) return {};
  return "An offset was estimated from the data and subtracted.";
}

MethodsText methods_text(const Content& content) {
  Writer writer;
  // Where the fit is lost, so is its version.
  writer.say(fmt::format("{} with Orthant {}{}.", data_sentence(content),
                         content.has_fit() ? content.fit.text("version") + " " : "",
                         writer.cite("@orthant")));
  writer.say(selection_sentences(content.fit));
  if (content.options.number("keep-outliers") != 0) writer.say("No sample was screened out.");
  writer.say(weights_sentence(content));
  writer.say(offset_sentence(content));
  writer.say(known_sentence(content));
  if (content.has_search()) describe_search(content, writer);
  writer.say(doubts_sentence(content));
  if (content.is_applied())
    writer.say(fmt::format(
        "The model was then applied, unchanged, to the data shown{}, with Orthant {}.",
        content.own.has("masks") ? ", within a mask" : "", content.own.text("version")));
  if (content.has_abundances()) {
    writer.say(writer.cite(content.has_fractions()
                               ? "Each sample's abundances were found by least squares, "
                                 "constrained to be non-negative @lawson and to sum to one @heinz."
                               : "Each sample's abundances were found by non-negative least "
                                 "squares @lawson, in units of the endmembers."));
    writer.say(
        fmt::format("The lack of fit, the norm of the residual over that of the data less the "
                    "offset, was {:.3g}%.",
                    100 * content.own.number("lack_of_fit")));
  }
  return writer.text();
}

}  // namespace orthant::report
