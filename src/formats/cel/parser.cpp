#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <tao/pegtl.hpp>
#include <tao/pegtl/contrib/parse_tree.hpp>

#include "formats/cel/functions.h"
#include "formats/cel/syntax.h"

namespace muster::cel {
namespace {

namespace peg = tao::pegtl;
using peg::one;
using peg::opt;
using peg::seq;
using peg::sor;
using peg::star;
using SyntaxKind = Syntax::Kind;

struct Gap : star<sor<peg::space, seq<peg::two<'/'>, peg::until<peg::eolf>>>> {};
template <typename Rule>
using Token = seq<Rule, Gap>;
template <char Mark>
using OperatorToken = Token<one<Mark>>;

template <char Quote>
struct Quoted
    : seq<one<Quote>, peg::until<one<Quote>, sor<seq<one<'\\'>, peg::any>, peg::not_one<'\n'>>>> {};
template <char Quote>
struct RawQuoted : seq<one<'r', 'R'>, one<Quote>, peg::until<one<Quote>, peg::not_one<'\n'>>> {};
struct Text : sor<Quoted<'"'>, Quoted<'\''>, RawQuoted<'"'>, RawQuoted<'\''>> {};
struct Number : seq<peg::plus<peg::digit>, opt<one<'.'>, peg::plus<peg::digit>>, star<peg::alnum>> {
};
struct Word : peg::identifier {};

struct ConditionalRule;
struct Items
    : opt<ConditionalRule, star<OperatorToken<','>, ConditionalRule>, opt<OperatorToken<','>>> {};
struct ArgumentList : seq<OperatorToken<'('>, Items, OperatorToken<')'>> {};
struct Named : seq<Token<Word>, opt<ArgumentList>> {};
struct ListOf : seq<OperatorToken<'['>, Items, OperatorToken<']'>> {};
struct Primary : sor<Token<Text>, Token<Number>, Named, ListOf,
                     seq<OperatorToken<'('>, ConditionalRule, OperatorToken<')'>>> {};
struct SelectRule : seq<OperatorToken<'.'>, Named> {};
struct OptionalSelection : seq<OperatorToken<'.'>, OperatorToken<'?'>, Token<Word>> {};
struct Index : seq<OperatorToken<'['>, ConditionalRule, OperatorToken<']'>> {};
struct OptionalIndex
    : seq<OperatorToken<'['>, OperatorToken<'?'>, ConditionalRule, OperatorToken<']'>> {};
struct MemberRule : seq<Primary, star<sor<SelectRule, OptionalSelection, Index, OptionalIndex>>> {};
struct Prefix : one<'!', '-'> {};
struct Prefixed : seq<star<Token<Prefix>>, MemberRule> {};
struct MultiplyRule : one<'*', '/', '%'> {};
struct Product : peg::list<Prefixed, Token<MultiplyRule>> {};
struct Plus : one<'+', '-'> {};
struct Sum : peg::list<Product, Token<Plus>> {};
struct Comparer
    : sor<seq<one<'=', '!', '<', '>'>, one<'='>>, one<'<', '>'>, peg::keyword<'i', 'n'>> {};
struct Relation : peg::list<Sum, Token<Comparer>> {};
struct All : peg::list<Relation, Token<peg::two<'&'>>> {};
struct Any : peg::list<All, Token<peg::two<'|'>>> {};
struct ConditionalRule
    : seq<Any, opt<OperatorToken<'?'>, Any, OperatorToken<':'>, ConditionalRule>> {};
struct Whole : seq<Gap, ConditionalRule> {};

template <typename Rule>
using Kept = peg::parse_tree::selector<
    Rule,
    peg::parse_tree::store_content::on<Text, Number, Word, Prefix, MultiplyRule, Plus, Comparer,
                                       Named, ArgumentList, ListOf, SelectRule, OptionalSelection,
                                       Index, OptionalIndex>,
    peg::parse_tree::fold_one::on<MemberRule, Prefixed, Product, Sum, Relation, All, Any,
                                  ConditionalRule>>;

// The input counts how deep the parser is, which bounds its stack.
struct Input : peg::memory_input<peg::tracking_mode::lazy> {
  using memory_input::memory_input;
  int depth = 0;
};

template <typename Rule>
struct Guard : peg::nothing<Rule> {};

template <>
struct Guard<ConditionalRule> : peg::maybe_nothing {
  // NOLINTBEGIN(readability-identifier-naming): as the library names them.
  template <typename Rule, peg::apply_mode A, peg::rewind_mode M,
            template <typename...> class Action, template <typename...> class Control,
            typename... States>
  // NOLINTEND(readability-identifier-naming)
  static bool match(Input& input, States&&... states) {
    if (++input.depth > kMaxNesting)
      throw Error(fmt::format("is nested over {} deep", kMaxNesting));
    const bool matched = peg::match<Rule, A, M, Action, Control>(input, states...);
    --input.depth;
    return matched;
  }
};

CelValue text_in(std::string_view source) {
  const bool is_raw = source[0] == 'r' || source[0] == 'R';
  const std::string inner(source.substr(is_raw ? 2 : 1, source.size() - (is_raw ? 3 : 2)));
  std::string text = inner;
  if (!is_raw && !absl::CUnescape(inner, &text))
    throw Error(fmt::format("{} has a bad escape", source));
  return text;
}

CelValue number_in(const std::string& source) {
  if (int64_t whole = 0; absl::SimpleAtoi(source, &whole)) return whole;
  if (int64_t whole = 0; source.starts_with("0x") && absl::SimpleHexAtoi(source, &whole))
    return whole;
  if (double real = 0;
      source.find_first_of(".eE") != std::string::npos && absl::SimpleAtod(source, &real))
    return real;
  throw Error(fmt::format("the number {} is not supported", source));
}

Syntax convert(const peg::parse_tree::node& node);

Syntax with_children(SyntaxKind kind, const peg::parse_tree::node& node) {
  Syntax syntax{kind};
  for (const auto& child : node.children) syntax.children.push_back(convert(*child));
  return syntax;
}

Syntax convert_named(const peg::parse_tree::node& node, SyntaxKind alone) {
  Syntax syntax = node.children.size() == 1 ? Syntax{alone}
                                            : with_children(SyntaxKind::Call, *node.children[1]);
  syntax.text = node.children[0]->string();
  if (syntax.kind != SyntaxKind::Name || (syntax.text != "true" && syntax.text != "false"))
    return syntax;
  return {SyntaxKind::Literal, {}, syntax.text == "true"};
}

// A function with a namespace, such as `cel.bind`, is written like a method of that namespace.
Syntax convert_member(const peg::parse_tree::node& node) {
  Syntax member = with_children(SyntaxKind::Member, node);
  std::vector<Syntax>& parts = member.children;
  if (parts[0].kind != SyntaxKind::Name || parts[1].kind != SyntaxKind::Call) return member;
  const std::string name = parts[0].text + '.' + parts[1].text;
  if (name != "cel.bind" && !find_function(name, parts[1].children.size())) return member;
  parts[1].text = name;
  parts.erase(parts.begin());
  if (parts.size() == 1) return std::move(parts[0]);
  return member;
}

Syntax convert(const peg::parse_tree::node& node) {
  if (node.is_type<Text>()) return {SyntaxKind::Literal, {}, text_in(node.string_view())};
  if (node.is_type<Number>()) return {SyntaxKind::Literal, {}, number_in(node.string())};
  if (node.is_type<Named>()) return convert_named(node, SyntaxKind::Name);
  if (node.is_type<SelectRule>()) return convert_named(*node.children[0], SyntaxKind::Field);
  if (node.is_type<ListOf>()) return with_children(SyntaxKind::Items, node);
  if (node.is_type<Index>()) return with_children(SyntaxKind::Index, node);
  if (node.is_type<OptionalSelection>())
    return {.kind = SyntaxKind::Field, .text = node.children[0]->string(), .is_optional = true};
  if (node.is_type<OptionalIndex>())
    return {
        .kind = SyntaxKind::Index, .children = {convert(*node.children[0])}, .is_optional = true};
  if (node.is_type<MemberRule>()) return convert_member(node);
  if (node.is_type<Prefixed>()) return with_children(SyntaxKind::Prefixed, node);
  if (node.is_type<All>()) return with_children(SyntaxKind::All, node);
  if (node.is_type<Any>()) return with_children(SyntaxKind::Any, node);
  if (node.is_type<ConditionalRule>()) return with_children(SyntaxKind::Choice, node);
  return node.children.empty() ? Syntax{SyntaxKind::Operator, node.string()}
                               : with_children(SyntaxKind::Chain, node);
}

}  // namespace

Syntax parse(std::string_view text) {
  if (text.size() > kMaxBytes) throw Error(fmt::format("is over {} bytes long", kMaxBytes));
  Input input(text.data(), text.size(), "");
  const auto root = peg::parse_tree::parse<Whole, Kept, Guard>(input);
  if (!root || !input.empty()) {
    const std::string_view rest = root ? text.substr(text.size() - input.size()) : text;
    throw Error(fmt::format("cannot be read at \"{}\"", rest.substr(0, 24)));
  }
  return convert(*root->children[0]);
}

}  // namespace muster::cel
