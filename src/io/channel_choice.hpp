#pragma once

#include <cstdint>
#include <orthant/result.hpp>
#include <string>
#include <vector>

/// Finding channels by their names and positions, and comparing those of two inputs.
namespace orthant::io {

/// Flags the channels in a list such as "0-9,Fz,C3-C4,450-900nm". Throws `InputError`.
/// @param notes Gets one if the positions' unit had to be inferred.
std::vector<std::uint8_t> chosen_channels(const std::string& list, const Reading& reading,
                                          Index channels, const std::string& place,
                                          std::vector<std::string>& notes);

/// Those of exactly this name or, if there are none, of this name in any case.
std::vector<Index> entries_named(const std::vector<std::string>& names, const std::string& name);

/// Channels are matched by position. Throws `InputError` if a name shows that to be wrong.
void require_same_order(const std::vector<std::string>& wanted, const std::string& wanted_place,
                        const std::vector<std::string>& found, const std::string& found_place);

/// In words, how the wavelengths or energies of as many channels plainly differ; else empty.
std::string position_mismatch(const std::optional<Coordinate>& wanted,
                              const std::string& wanted_place,
                              const std::optional<Coordinate>& found,
                              const std::string& found_place, Index channels);

/// Throws `InputError` for either of those faults.
void require_same_channels(const Reading& wanted, const std::string& wanted_place,
                           const Reading& found, const std::string& found_place, Index channels);

}  // namespace orthant::io
