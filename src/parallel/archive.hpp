#pragma once

#include <cstddef>
#include <cstring>
#include <map>
#include <optional>
#include <orthant/table.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace orthant::parallel {

/// Packs values for another process of the same program, or unpacks them: one description serves
/// both ways.
/// A struct that is not trivially copyable lists its members in `fields(Archive&, Struct&)`.
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::vector<std::byte> message) : bytes_(std::move(message)), read_at_(0) {}

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

  std::vector<std::byte> message() && { return std::move(bytes_); }

 private:
  void copy(void* data, std::size_t size) {
    if (size == 0) return;
    if (read_at_) {
      std::memcpy(data, bytes_.data() + *read_at_, size);
      *read_at_ += size;
    } else {
      bytes_.resize(bytes_.size() + size);
      std::memcpy(bytes_.data() + bytes_.size() - size, data, size);
    }
  }

  template <class T>
  void transfer(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      copy(&value, sizeof value);
    } else if constexpr (requires { value.resize(value.rows(), value.cols()); }) {
      std::pair<Index, Index> shape(value.rows(), value.cols());
      transfer(shape);
      value.resize(shape.first, shape.second);
      copy(value.data(), value.size() * sizeof *value.data());
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      transfer(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        copy(value.data(), size * sizeof(typename T::value_type));
      } else {
        for (auto& element : value) transfer(element);
      }
    } else {
      fields(*this, value);
    }
  }

  void transfer(Table& table) { (*this)(table.rows, table.columns, table.values); }

  template <class First, class Second>
  void transfer(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class T>
  void transfer(std::optional<T>& optional) {
    bool present = optional.has_value();
    transfer(present);
    if (present) transfer(optional ? *optional : optional.emplace());
  }

  template <class Key, class Value>
  void transfer(std::map<Key, Value>& map) {
    std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
    transfer(entries);
    map = {entries.begin(), entries.end()};
  }

  template <class... Types>
  void transfer(std::variant<Types...>& variant) {
    std::size_t held = variant.index();
    transfer(held);
    std::size_t candidate = 0;
    if (held != variant.index()) ((candidate++ == held ? void(variant = Types{}) : void()), ...);
    std::visit([this](auto& value) { this->transfer(value); }, variant);
  }

  std::vector<std::byte> bytes_;
  std::optional<std::size_t> read_at_;
};

}  // namespace orthant::parallel
