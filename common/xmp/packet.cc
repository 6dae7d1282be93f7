#include "common/xmp/packet.h"

#include <expat.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/utf8.h"

namespace tagbank {
namespace {

using Node = pugi::xml_node;

constexpr std::string_view kRdf = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
constexpr std::string_view kBlankPacket = R"(<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
 </rdf:RDF>
</x:xmpmeta>
)";
// Every kind of node is kept, and no text is converted.
constexpr unsigned kVerbatim = pugi::parse_cdata | pugi::parse_comments | pugi::parse_pi |
                               pugi::parse_declaration | pugi::parse_doctype |
                               pugi::parse_ws_pcdata | pugi::parse_fragment;
// Finding a namespace takes a pass over the attributes. Lightroom writes a few hundred.
constexpr int kMaxProperties = 5000;

std::string_view LocalName(std::string_view name) { return name.substr(name.find(':') + 1); }

// With its colon, or empty.
std::string_view Prefix(std::string_view name) { return name.substr(0, name.find(':') + 1); }

// The namespace of `name` where `node` stands. Writers differ on the last slash, so it is dropped.
std::string_view UriOf(std::string_view name, Node node) {
  const std::string_view prefix = absl::StripSuffix(Prefix(name), ":");
  const std::string declaration = absl::StrCat("xmlns", prefix.empty() ? "" : ":", prefix);
  for (; !node.empty(); node = node.parent()) {
    const pugi::xml_attribute found = node.attribute(declaration);
    if (found.empty()) continue;
    const std::string_view uri = found.value();
    return uri == "/" ? uri : absl::StripSuffix(uri, "/");
  }
  return {};
}

bool IsElement(Node node) { return node.type() == pugi::node_element; }

bool IsSpace(Node node) {
  return node.type() == pugi::node_pcdata && absl::StripAsciiWhitespace(node.value()).empty();
}

bool IsContainer(Node node) {
  const std::string_view name = LocalName(node.name());
  return IsElement(node) && (name == "Bag" || name == "Seq" || name == "Alt");
}

std::vector<Node> Elements(Node parent) {
  std::vector<Node> elements;
  std::copy_if(parent.begin(), parent.end(), std::back_inserter(elements), IsElement);
  return elements;
}

Node RdfOf(const pugi::xml_document& document) {
  const auto is_rdf = [](Node node) {
    return LocalName(node.name()) == "RDF" && UriOf(node.name(), node) == kRdf;
  };
  const Node root = document.document_element();
  return is_rdf(root) ? root : root.find_child(is_rdf);
}

// A property is an element in a description, or an attribute of it.
struct Property {
  Node description;
  Node element;
  pugi::xml_attribute attribute;

  std::string_view name() const { return element.empty() ? attribute.name() : element.name(); }
  std::string_view uri() const { return UriOf(name(), element.empty() ? description : element); }
};

std::vector<Property> PropertiesOf(Node description) {
  std::vector<Property> properties;
  for (const pugi::xml_attribute attribute : description.attributes()) {
    const std::string_view prefix = Prefix(attribute.name());
    if (prefix.empty() || prefix == "xmlns:" || prefix == "xml:") continue;
    const Property property = {description, {}, attribute};
    if (property.uri() != kRdf) properties.push_back(property);
  }
  for (const Node element : Elements(description)) properties.push_back({description, element, {}});
  return properties;
}

// There should be one at most, but files that were merged by hand have more.
std::vector<Property> Find(const pugi::xml_document& document, const XmpList& list) {
  std::vector<Property> found;
  for (const Node description : Elements(RdfOf(document))) {
    for (const Property& property : PropertiesOf(description)) {
      if (LocalName(property.name()) == list.name &&
          property.uri() == absl::StripSuffix(list.uri, "/")) {
        found.push_back(property);
      }
    }
  }
  return found;
}

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\r", "&#xD;"}});
}

std::string Unescaped(std::string_view raw) {
  if (!absl::StrContains(raw, '&')) return std::string(raw);
  pugi::xml_document fragment;
  fragment.load_buffer(raw.data(), raw.size(), pugi::parse_escapes | pugi::parse_fragment,
                       pugi::encoding_utf8);
  return ValidUtf8(fragment.first_child().value());
}

// The text of an item or of a simple property. One with qualifiers has it in rdf:value.
std::string TextOf(Node element) {
  const Node value = element.find_node([](Node node) { return LocalName(node.name()) == "value"; });
  std::string text;
  for (const Node part : value.empty() ? element : value) {
    if (part.type() == pugi::node_pcdata) text += Unescaped(part.value());
    if (part.type() == pugi::node_cdata) text += part.value();
  }
  return std::string(absl::StripAsciiWhitespace(text));
}

std::string TextOf(const Property& simple) {
  if (!simple.element.empty()) return TextOf(simple.element);
  return std::string(absl::StripAsciiWhitespace(Unescaped(simple.attribute.value())));
}

// Adds a line to `parent`, with one space for each level, as the photo programs indent.
Node AppendElement(Node parent, std::string_view name) {
  std::string indent = "\n";
  for (Node above = parent.parent(); IsElement(above); above = above.parent()) indent += ' ';
  if (!IsSpace(parent.last_child())) parent.append_child(pugi::node_pcdata).set_value(indent);
  const Node end = parent.last_child();
  parent.insert_child_before(pugi::node_pcdata, end).set_value(indent + ' ');
  return parent.insert_child_before(name, end);
}

void RemoveElement(Node element) {
  Node parent = element.parent();
  if (IsSpace(element.previous_sibling())) parent.remove_child(element.previous_sibling());
  parent.remove_child(element);
}

void Remove(Property property) {
  if (property.element.empty()) {
    property.description.remove_attribute(property.attribute);
  } else {
    RemoveElement(property.element);
  }
}

// The first description, which is made if there is none.
Node FirstDescription(Node rdf) {
  Node description = rdf.find_child(IsElement);
  if (!description.empty()) return description;
  description = AppendElement(rdf, absl::StrCat(Prefix(rdf.name()), "Description"));
  description.append_attribute(absl::StrCat(Prefix(rdf.name()), "about")) = "";
  return description;
}

Node NewProperty(Node description, const XmpList& list) {
  const std::string name = absl::StrCat(list.prefix, ":", list.name);
  const Node element = AppendElement(description, name);
  const std::string_view bound = UriOf(name, description);
  if (bound != absl::StripSuffix(list.uri, "/")) {
    // A prefix that means something else here is redefined for this element alone.
    Node holder = bound.empty() ? description : element;
    holder.append_attribute(absl::StrCat("xmlns:", list.prefix)).set_value(list.uri);
  }
  return element;
}

void AppendItem(Node container, std::string_view text) {
  AppendElement(container, absl::StrCat(Prefix(container.name()), "li")).text().set(Escaped(text));
}

// The list's Bag or Seq. It is made if need be, and a single text becomes its first item.
absl::StatusOr<Node> ContainerFor(pugi::xml_document& document, const XmpList& list) {
  const std::vector<Property> found = Find(document, list);
  Property property =
      found.empty() ? Property{FirstDescription(RdfOf(document)), {}, {}} : found[0];
  if (const Node container = property.element.find_child(IsContainer); !container.empty()) {
    return container;
  }
  const auto is_reference = [](pugi::xml_attribute attribute) {
    return !absl::StartsWith(attribute.name(), "xml");
  };
  if (!property.element.find_child(IsElement).empty() ||
      !property.element.find_attribute(is_reference).empty()) {
    return Invalid(property.name(), " is not a list of keywords");
  }
  const std::string text = TextOf(property);
  if (property.element.empty()) {
    Remove(property);
    property.element = NewProperty(property.description, list);
  }
  while (!property.element.text().empty()) {
    property.element.remove_child(property.element.text().data());
  }
  const Node container =
      AppendElement(property.element, absl::StrCat(Prefix(RdfOf(document).name()), list.container));
  if (!text.empty()) AppendItem(container, text);
  return container;
}

// pugixml lets faults pass, such as a bare "&", for which the photo programs refuse the whole file.
absl::Status CheckWellFormed(std::string_view bytes) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreateNS("UTF-8", ' '), &XML_ParserFree);
  if (XML_Parse(parser.get(), bytes.data(), static_cast<int>(bytes.size()), XML_TRUE) ==
      XML_STATUS_OK) {
    return absl::OkStatus();
  }
  return Invalid("line ", XML_GetCurrentLineNumber(parser.get()),
                 ": not valid XML: ", XML_ErrorString(XML_GetErrorCode(parser.get())));
}

// Fails on what we could not write back as it was meant, or not in reasonable time.
absl::Status CheckShape(const pugi::xml_document& document) {
  for (const Node node : document) {
    if (node.type() == pugi::node_doctype) return Invalid("XMP must not have a DOCTYPE");
    const std::string_view encoding = node.attribute("encoding").as_string("UTF-8");
    if (node.type() == pugi::node_declaration && !absl::EqualsIgnoreCase(encoding, "UTF-8")) {
      return Invalid("the first line names an encoding other than UTF-8");
    }
  }
  // The root, rdf:RDF, the descriptions and their properties, each with its attributes.
  int64_t count = 0;
  std::vector<Node> level = {document.document_element()};
  for (int depth = LocalName(level[0].name()) == "RDF" ? 1 : 0; depth < 4; ++depth) {
    std::vector<Node> next;
    for (const Node node : level) {
      count += 1 + std::distance(node.attributes_begin(), node.attributes_end());
      std::copy_if(node.begin(), node.end(), std::back_inserter(next), IsElement);
    }
    level = std::move(next);
  }
  if (count > kMaxProperties) return Invalid("XMP has at most ", kMaxProperties, " properties");
  if (RdfOf(document).empty()) return Invalid("not XMP: found no rdf:RDF element");
  return absl::OkStatus();
}

// Values are written as they are, between double quotes; they may have stood between single ones.
struct QuoteEscaper : pugi::xml_tree_walker {
  bool for_each(Node& node) override {
    for (pugi::xml_attribute attribute : node.attributes()) {
      if (!absl::StrContains(attribute.value(), '"')) continue;
      attribute.set_value(absl::StrReplaceAll(attribute.value(), {{"\"", "&quot;"}}));
    }
    return true;
  }
};

// A copy of another document's description, with the namespaces that it had there.
Node CopyDescription(Node description, Node rdf) {
  const Node place = AppendElement(rdf, "place");
  Node copy = rdf.insert_copy_before(description, place);
  rdf.remove_child(place);
  for (Node above = description.parent(); IsElement(above); above = above.parent()) {
    for (const pugi::xml_attribute attribute : above.attributes()) {
      if (absl::StartsWith(attribute.name(), "xmlns") && copy.attribute(attribute.name()).empty()) {
        copy.append_copy(attribute);
      }
    }
  }
  // All descriptions of a packet must be about the same thing.
  copy.attribute(absl::StrCat(Prefix(copy.name()), "about")) = "";
  return copy;
}

}  // namespace

XmpPacket::XmpPacket() : document_(std::make_unique<pugi::xml_document>()) {
  document_->load_buffer(kBlankPacket.data(), kBlankPacket.size(), kVerbatim);
}
XmpPacket::XmpPacket(XmpPacket&&) noexcept = default;
XmpPacket& XmpPacket::operator=(XmpPacket&&) noexcept = default;
XmpPacket::~XmpPacket() = default;

absl::StatusOr<XmpPacket> XmpPacket::Parse(std::string_view bytes) {
  XmpPacket packet;
  packet.has_byte_order_mark_ = absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF");
  if (absl::StripAsciiWhitespace(bytes).empty()) return packet;
  if (ValidUtf8(bytes) != bytes) return Invalid("not UTF-8 text; save it as UTF-8");
  RETURN_IF_ERROR(CheckWellFormed(bytes));
  const pugi::xml_parse_result parsed =
      packet.document_->load_buffer(bytes.data(), bytes.size(), kVerbatim, pugi::encoding_utf8);
  if (parsed.status != pugi::status_ok) return Invalid("not valid XML: ", parsed.description());
  RETURN_IF_ERROR(CheckShape(*packet.document_));
  QuoteEscaper escaper;
  packet.document_->traverse(escaper);
  return packet;
}

std::string XmpPacket::Serialize() const {
  std::ostringstream text;
  document_->save(text, "",
                  pugi::format_raw | pugi::format_no_escapes | pugi::format_no_declaration |
                      (has_byte_order_mark_ ? pugi::format_write_bom : 0),
                  pugi::encoding_utf8);
  return std::move(text).str();
}

std::vector<std::string> XmpPacket::Items(const XmpList& list) const {
  std::vector<std::string> items;
  for (const Property& property : Find(*document_, list)) {
    const Node container = property.element.find_child(IsContainer);
    if (container.empty()) items.push_back(TextOf(property));
    for (const Node item : Elements(container)) items.push_back(TextOf(item));
  }
  std::erase(items, "");
  return items;
}

absl::Status XmpPacket::Append(const XmpList& list, absl::Span<const std::string> items) {
  if (items.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Node container, ContainerFor(*document_, list));
  for (const std::string& item : items) AppendItem(container, item);
  return absl::OkStatus();
}

void XmpPacket::RemoveIf(const XmpList& list,
                         absl::FunctionRef<bool(const std::string&)> unwanted) {
  for (const Property& property : Find(*document_, list)) {
    const Node container = property.element.find_child(IsContainer);
    bool removed = container.empty() && unwanted(TextOf(property));
    for (const Node item : Elements(container)) {
      if (!unwanted(TextOf(item))) continue;
      RemoveElement(item);
      removed = true;
    }
    if (removed && std::all_of(container.begin(), container.end(), IsSpace)) Remove(property);
  }
}

void XmpPacket::AddMissing(const XmpPacket& other, absl::Span<const std::string_view> except) {
  const Node rdf = RdfOf(*document_);
  absl::flat_hash_set<std::string> present;
  const auto is_new = [&](const Property& property) {
    return present.insert(absl::StrCat(property.uri(), " ", LocalName(property.name()))).second;
  };
  for (const Node description : Elements(rdf)) {
    for (const Property& property : PropertiesOf(description)) is_new(property);
  }
  for (const Node description : Elements(RdfOf(*other.document_))) {
    const Node copy = CopyDescription(description, rdf);
    for (const Property& property : PropertiesOf(copy)) {
      const auto is_its = [&](std::string_view uri) {
        return property.uri() == absl::StripSuffix(uri, "/");
      };
      if (std::ranges::any_of(except, is_its) || !is_new(property)) Remove(property);
    }
    if (PropertiesOf(copy).empty()) RemoveElement(copy);
  }
}

}  // namespace tagbank
