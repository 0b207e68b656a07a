#include "kernels/marker.hpp"

#include <limits>
#include <memory>

#include "kernels/cpu/pointwise.hpp"
#include "kernels/cpu/products.hpp"

namespace orthant::kernels {

Marker make_marker(const Rule& rule, Precision precision) {
  return with_type(precision, [&]<class T>(T) -> Marker {
    constexpr Index group = 256;
    const Index k = rule.map.outputs();
    auto scratch = std::make_shared<Buffer>();
    const Panel<T> panels = scratch->reserve_panel<T>(k + 1, group);
    std::vector<T> ceilings(rule.ceilings.begin(), rule.ceilings.end());
    ceilings.resize(k, std::numeric_limits<T>::max());
    return [=, weights = Weights<T>(rule.map), test = rule.test,
            keep_alive = scratch](const Block& block) {
      const Panel<T> y = panels.middle_rows(0, k);
      T* const margins = panels.at(k, 0);
      std::vector<Index> slots;
      Index first = 0;
      for_each_group<T>(block, group, [&](Panel<T> z, Index samples, Lookahead& ahead) {
        products<T>().project(weights, z, y, samples, ahead);
        if (test == Rule::Test::any_negative) {
          pointwise<T>().margins_within(y, ceilings.data(), samples, margins);
        } else {
          pointwise<T>().squared_lengths(y, 1, -1, samples, margins);
        }
        for (Index t = 0; t < samples; ++t)
          if ((margins[t] >= 0) == (test == Rule::Test::shorter_than_one))
            slots.push_back(first + t);
        first += samples;
      });
      return slots;
    };
  });
}

}  // namespace orthant::kernels
