#include <future>

#include "agent/proxy/credential_process.h"
#include "common/system/shell_output.h"
#include "tests/agent/proxy/fixture.h"
#include "tests/support/paths.h"

// `./dev test protocols` checks the signatures themselves against the AWS SDK's signer.
namespace secateur::agent {
namespace {

using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Wire;

constexpr std::string_view kSigned =
    "Authorization: AWS4-HMAC-SHA256 Credential=CLIENT/20270101/eu-west-1/bedrock/aws4_request, "
    "SignedHeaders=host, Signature=00\r\nX-Amz-Security-Token: clients\r\n";
constexpr const char* kPrint =
    R"(echo '{"Version":1,"AccessKeyId":"AGENT","SecretAccessKey":"s"}')";

class SigningTest : public ProxyTest {
 protected:
  SigningTest() { options_.settings.credential_processes["up"] = kPrint; }

  std::string ByWebProxy(std::string_view body, std::string_view path = "/messages") const {
    return Post(body, kSigned, fmt::format("http://{}{}", upstream_.address().ToString(), path));
  }
  std::string Delivered(const std::string& request) {
    Wire client = Connect();
    Deliver(client, request);
    return delivered_.head + delivered_.body;
  }
};

TEST_F(SigningTest, SignsOnlyModelCallsWhoseOwnSignatureNoLongerHolds) {
  for (const std::string& request : {ByWebProxy("aCUT"), Post("a", kSigned)}) {
    const std::string sent = Delivered(request);
    EXPECT_THAT(sent, ::testing::ContainsRegex("Credential=AGENT/[0-9]+/eu-west-1/bedrock/"));
    EXPECT_THAT(sent, Not(HasSubstr("clients")));
  }
  for (const std::string& request : {ByWebProxy("a"), ByWebProxy("aCUT", "/guardrails"),
                                     Post("a", kSigned, "/up/guardrails"), Post("aCUT")}) {
    EXPECT_THAT(Delivered(request), Not(HasSubstr("AGENT")));
  }
}

TEST_F(SigningTest, WithoutCredentialsTheClientsOwnRequestPasses) {
  options_.settings.credential_processes["up"] = "echo SECRET; exit 1";
  EXPECT_THAT(Delivered(ByWebProxy("aCUT")), AllOf(HasSubstr("CLIENT"), HasSubstr("aCUT")));
  const testing::WireMessage refusal = AnswerTo(Post("aCUT", kSigned));
  EXPECT_EQ(refusal.status, 502);
  EXPECT_THAT(refusal.body, AllOf(HasSubstr("credential_process"), Not(HasSubstr("SECRET"))));
}

TEST_F(SigningTest, SendsTheClientsOwnRequestWhenAwsRefusesTheAgents) {
  Wire client = Connect();
  Deliver(client, ByWebProxy("aCUT")).Send(Answer("denied", "", "403 Forbidden"));
  Wire server = upstream_.Accept();
  const testing::WireMessage second = server.Read();
  EXPECT_THAT(second.head, HasSubstr("CLIENT"));
  EXPECT_EQ(second.body, "aCUT");
  server.Send(Answer("fine"));
  EXPECT_EQ(client.Read().body, "fine");
  EXPECT_EQ(interceptor_.Next().status, 403);
  EXPECT_EQ(interceptor_.Next().status, 200);
}

TEST(CredentialProcessTest, RunsAgainBeforeExpiryAndKeepsWhatStillHoldsIfThatFails) {
  const testing::TempFolder folder;
  const std::string file = folder.Write(
      "out", R"({"Version":1,"AccessKeyId":"A","SecretAccessKey":"s","SessionToken":"t",
                 "Expiration":"1970-01-01T00:30:00Z"})");
  const auto minute = [](int minutes) { return absl::UnixEpoch() + absl::Minutes(minutes); };
  proxy::CredentialProcess process("cat " + file);
  EXPECT_FALSE(process.Known(minute(0)));
  EXPECT_EQ(process.Refresh(minute(0))->session_token, "t");
  folder.Write("out", "SECRET");
  EXPECT_TRUE(process.Known(minute(24)));
  EXPECT_FALSE(process.Known(minute(26)));
  EXPECT_EQ(process.Refresh(minute(26))->key_id, "A");
  EXPECT_THAT(ErrorOf(process.Refresh(minute(30))),
              AllOf(HasSubstr("must print JSON"), Not(HasSubstr("SECRET"))));
}

TEST(ShellOutputTest, EndsACommandAtEitherLimit) {
  EXPECT_THAT(ErrorOf(ShellOutput("sleep 60", absl::Milliseconds(20), 100)), HasSubstr("in time"));
  EXPECT_THAT(ErrorOf(ShellOutput("yes", absl::Minutes(1), 100)), HasSubstr("too much"));
}

}  // namespace
}  // namespace secateur::agent
