#pragma once

#include "workflow/options.hpp"
#include "workflow/request.hpp"

// A field of a result is one line in a table, from which come its JSON key, its attribute in Python
// and their help.

namespace tangentia::workflow {

enum class Shown {
  always,
  if_present,  ///< JSON leaves it out when it is null.
  as_array,    ///< Python has it, and the command at most writes it to a file.
  as_json,     ///< Python has the same numbers in other fields, or no use for it.
};

/// The type as Python spells it.
template <class T>
std::string type_name() {
  using std::same_as;
  if constexpr (kIsOptional<T>) return type_name<typename T::value_type>() + " | None";
  if (same_as<T, bool>) return "bool";
  if (same_as<T, Index>) return "int";
  if (same_as<T, double>) return "float";
  if (same_as<T, std::string> || std::is_enum_v<T>) return "str";
  if (same_as<T, Vector> || same_as<T, Matrix>) return "Array";
  if (same_as<T, std::vector<Index>>) return "NDArray[np.int64]";
  if (same_as<T, List>) return "list[Any]";
  if (same_as<T, Record>) return "dict[Any, Any]";
  return same_as<T, Table> ? "Table" : "Any";
}

struct FieldInfo {
  std::string name;
  std::string type;
  std::string help;
  Shown shown = Shown::always;
};

template <class Result>
struct Field : FieldInfo {
  /// `get` may move a large value out of the result.
  template <class Get>
  Field(const char* key, Get get, const char* meaning, Shown where = Shown::always,
        const char* own_type = nullptr)
      : FieldInfo{key,
                  own_type != nullptr
                      ? own_type
                      : type_name<std::remove_cvref_t<std::invoke_result_t<Get, Result&>>>(),
                  meaning, where},
        value([get](Result& result) { return Value(std::invoke(get, result)); }) {}

  std::function<Value(Result&)> value;
};

template <class Result>
using FieldTable = std::vector<Field<Result>>;

template <class Result>
void add_fields(const FieldTable<Result>& table, Result& result, const Request& request,
                Answer& answer) {
  for (const Field<Result>& field : table) {
    if (field.shown == Shown::as_array) {
      answer.arrays.set(field.name, field.value(result));
    } else if (request.wants_fields && (field.shown != Shown::as_json || request.is_command)) {
      Value value = field.value(result);
      if (!value.is_null() || field.shown != Shown::if_present)
        answer.fields.set(field.name, std::move(value));
    }
  }
}

/// What a workflow takes beside its network and its data, and what it gives.
struct Interface {
  template <class... Tables>
  explicit Interface(OptionTable table, const Tables&... tables) : options(std::move(table)) {
    (fields.insert(fields.end(), tables.begin(), tables.end()), ...);
  }

  OptionTable options;
  std::vector<FieldInfo> fields;
};

/// Those of every answer about points.
const FieldTable<const Request>& data_fields();

/// A member of something that may be absent.
template <class T, class Member>
auto member_of(const std::optional<T>& whole, Member T::* member) {
  if constexpr (kIsOptional<Member>) {
    return whole ? (*whole).*member : std::nullopt;
  } else {
    return whole ? std::optional((*whole).*member) : std::nullopt;
  }
}

/// The 95% interval of an exponent.
inline std::optional<Vector> interval_of(const std::optional<PowerLaw>& law) {
  if (!law || !law->margin) return std::nullopt;
  return Vector{law->exponent - *law->margin, law->exponent + *law->margin};
}

/// The outputs by their step, moved out of the snapshots.
inline Record by_step(std::vector<Snapshot>& snapshots) {
  Record record;
  for (Snapshot& snapshot : snapshots) {
    record.names.push_back(std::to_string(snapshot.step));
    record.values.emplace_back(std::move(snapshot.outputs));
  }
  return record;
}

}  // namespace tangentia::workflow
