#include "common/rules/fields.h"

#include <set>

#include "common/rules/list_patch.h"
#include "common/rules/list_yaml.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::rules {
namespace {

using ::testing::ElementsAre;
using testing::FromText;

// A list with one entry, in `field`.
v1::ToolList With(const ListField& field) {
  auto list = FromText<v1::ToolList>(R"(name: "l" mode: MODE_ENFORCE)");
  field.Set(list, std::vector<std::string>{field.choices != nullptr ? field.choices()[0] : "x"});
  return list;
}

TEST(ListFieldsTest, DescribeEveryRepeatedFieldOfAList) {
  std::set<std::string> in_proto;
  const auto* list = v1::ToolList::descriptor();
  for (int i = 0; i < list->field_count(); ++i) {
    const auto* field = list->field(i);
    if (field->is_repeated()) in_proto.emplace(field->name());
    for (int j = 0; field->message_type() && j < field->message_type()->field_count(); ++j) {
      in_proto.insert(std::string(field->name()) + "." +
                      std::string(field->message_type()->field(j)->name()));
    }
  }
  std::set<std::string> described;
  for (const ListField& field : ListFields()) described.emplace(field.key);
  EXPECT_EQ(described, in_proto);
}

TEST(ListFieldsTest, EachIsPatchedComparedAndWrittenAsYaml) {
  const auto empty = FromText<v1::ToolList>(R"(name: "l" mode: MODE_ENFORCE)");
  for (const ListField& field : ListFields()) {
    SCOPED_TRACE(field.key);
    const v1::ToolList list = With(field);
    EXPECT_FALSE(SameContents(empty, list));
    EXPECT_THAT(DifferenceLines(empty, list),
                ElementsAre("+ " + std::string(field.key) + " " + field.Of(list)[0]));
    EXPECT_EQ(Patched(empty, WholePatch(list))->SerializeAsString(), list.SerializeAsString());
    EXPECT_EQ(Patched(list, WholePatch(empty))->SerializeAsString(), empty.SerializeAsString());
    EXPECT_EQ(field.also_help.empty(), PatchJsonNames(field).second.empty());

    yaml::Writer writer;
    WriteListFields(list, writer.BeginMap());
    const yaml::Node node = yaml::Parse(writer.EndMap().Text(), "f").value();
    v1::ToolList read = empty;
    EXPECT_TRUE(node.ExpectKeys(ListFieldKeys()).ok());
    EXPECT_TRUE(ReadListFields(node, read).ok());
    EXPECT_EQ(read.SerializeAsString(), list.SerializeAsString());
  }
}

TEST(ListFieldsTest, AClientMayGoByItsCommand) {
  const auto list =
      FromText<v1::ToolList>(R"(name: "l" clients: ["Claude", "claude-code", "gemini"])");
  EXPECT_THAT(Normalized(list)->clients(), ElementsAre("claude-code", "gemini-cli"));
}

TEST(ListFieldsTest, NameWhatAnOlderAgentKnowsOnlyByNumber) {
  EXPECT_EQ(NameIgnoredPart("field 10 of ToolList"), "`defer`");
  EXPECT_EQ(NameIgnoredPart("field 3 of Compaction"), "`compact.schemas`");
  EXPECT_EQ(NameIgnoredPart("field 99 of ToolList"), "field 99 of ToolList");
}

TEST(SameContentsTest, ComparesListsAndNotWhatIsShownOfThem) {
  const auto everybody = FromText<v1::ToolList>(R"(name: "l" remove: ["a", "b"])");
  EXPECT_TRUE(SameContents(everybody, FromText<v1::ToolList>(R"(name: "l" remove: ["b", "a"])")));
  // Both selectors are shown as "all".
  EXPECT_FALSE(SameContents(
      everybody, FromText<v1::ToolList>(R"(name: "l" hosts: "all" remove: ["a", "b"])")));
  EXPECT_FALSE(SameContents(v1::ToolList(), FromText<v1::ToolList>(R"(name: "l")")));
}

}  // namespace
}  // namespace secateur::rules
