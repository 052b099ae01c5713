// What the readers and writers of protobuf files add to protozero, which
// asserts on a field of the wrong wire type and leaves zeros in.

#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace tickwell {

// Writes an integer, enum or bool, unless it is the default.
template <typename T>
void AddNumber(protozero::pbf_writer& message, uint32_t field, T value) {
  if (value != T{}) message.add_uint64(field, static_cast<uint64_t>(value));
}

inline void AddBytes(protozero::pbf_writer& message, uint32_t field,
                     std::string_view bytes) {
  message.add_bytes(field, bytes.data(), bytes.size());
}

// Lets a reader's own checks leave by the same way as protozero's.
class BadMessage : public protozero::exception {
 public:
  template <typename... Args>
  explicit BadMessage(fmt::format_string<Args...> format, Args&&... args)
      : cause_(fmt::format(format, std::forward<Args>(args)...)) {}

  const char* what() const noexcept override { return cause_.c_str(); }

 private:
  std::string cause_;
};

// Steps through a message's fields; one that is not read is skipped. Throws
// protozero::exception on bytes that are not the message expected.
class ProtoFields {
 public:
  explicit ProtoFields(std::string_view message)
      : reader_(message.data(), message.size()) {}

  bool Next() {
    Skip();
    is_unread_ = reader_.next();
    return is_unread_;
  }

  void Skip() {
    if (is_unread_) reader_.skip();
    is_unread_ = false;
  }

  uint32_t number() const { return reader_.tag(); }
  // The first byte that has not been read.
  const char* position() const { return reader_.data().data(); }

  uint64_t Number() {
    Take(protozero::pbf_wire_type::varint);
    return reader_.get_uint64();
  }

  std::string_view Bytes() {
    Take(protozero::pbf_wire_type::length_delimited);
    const protozero::data_view view = reader_.get_view();
    return {view.data(), view.size()};
  }

  // For a repeated number, packed or not.
  template <typename Visit>
  void ForEachNumber(Visit visit) {
    if (reader_.wire_type() == protozero::pbf_wire_type::varint) {
      visit(Number());
      return;
    }
    const std::string_view packed = Bytes();
    const char* const end = packed.data() + packed.size();
    for (const char* next = packed.data(); next != end;) {
      visit(protozero::decode_varint(&next, end));
    }
  }

 private:
  void Take(protozero::pbf_wire_type expected) {
    if (reader_.wire_type() != expected) {
      throw BadMessage("field {} has the wrong wire type", number());
    }
    is_unread_ = false;
  }

  protozero::pbf_reader reader_;
  bool is_unread_ = false;
};

}  // namespace tickwell
