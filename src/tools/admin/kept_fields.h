#pragma once

#include <string_view>

namespace muster::admin {

// The fields that a snapshot keeps, as YAML. It has a shape for each kind, and for each builder.
//
// A shape names the fields of a mapping, or of each mapping in a list; all others are left out. A
// name may end in `*`. A field with no shape of its own is kept whole, and one whose shape is under
// `$json` is a text that holds JSON. Under `$properties`, nested fields go by their dotted names.
std::string_view kept_fields();

}  // namespace muster::admin
