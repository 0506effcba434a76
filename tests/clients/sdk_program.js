// A tool loop on a vendor's SDK, which finds its base URL by itself.
//   node sdk_program.js messages|chat|responses PROMPT [--continue]
import fs from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const [api, prompt, resume] = process.argv.slice(2);
const history = resume ? JSON.parse(fs.readFileSync("history.json", "utf8")) : [];
const schema = { type: "object", properties: { path: { type: "string" } } };
const tools = ["read_file", "send_mail", "draw_chart", "book_room"].map((name) => ({
  name,
  description: `What ${name} does, and when to use it. `.repeat(80),
}));
const loader = {
  name: "load_tools",
  description: "Loads tools by name.",
  input_schema: {
    type: "object",
    properties: { names: { type: "array", items: { type: "string" } } },
  },
};
const loaders = process.env.WITH_LOADER ? [loader] : [];
const read = ({ path }) => fs.readFileSync(path, "utf8");
const perform = ({ name, input }) => (name === "read_file" ? read(input) : `Done: ${name}`);

// Each adds one answer and its calls' results to the history, and returns the text of a last one.
const steps = {
  async messages() {
    const { content } = await new Anthropic({ maxRetries: 0 }).messages
      .stream({
        model: "claude-opus-5-6",
        max_tokens: 1000,
        cache_control: { type: "ephemeral" },
        tools: [...tools.map((tool) => ({ ...tool, input_schema: schema })), ...loaders],
        messages: history,
      })
      .finalMessage();
    history.push({ role: "assistant", content });
    const results = content
      .filter((block) => block.type === "tool_use")
      .map((call) => ({ type: "tool_result", tool_use_id: call.id, content: perform(call) }));
    if (results.length === 0) return content.at(-1).text;
    history.push({ role: "user", content: results });
  },

  async chat() {
    const message = await new OpenAI({ maxRetries: 0 }).chat.completions
      .stream({
        model: "gpt-4.1",
        stream_options: { include_usage: true },
        tools: tools.map((tool) => ({
          type: "function",
          function: { ...tool, parameters: schema },
        })),
        messages: history,
      })
      .finalMessage();
    history.push(message);
    if (!message.tool_calls?.length) return message.content;
    for (const { id, function: called } of message.tool_calls) {
      history.push({ role: "tool", tool_call_id: id, content: read(JSON.parse(called.arguments)) });
    }
  },

  async responses() {
    const response = await new OpenAI({ maxRetries: 0 }).responses
      .stream({
        model: "gpt-6.1-sol",
        tools: tools.map((tool) => ({ type: "function", ...tool, parameters: schema })),
        input: history,
      })
      .finalResponse();
    history.push(...response.output);
    const calls = response.output.filter((item) => item.type === "function_call");
    if (calls.length === 0) return response.output.at(-1).content[0].text;
    for (const { call_id, arguments: text } of calls) {
      history.push({ type: "function_call_output", call_id, output: read(JSON.parse(text)) });
    }
  },
};

history.push({ role: "user", content: prompt });
let answer;
while (answer === undefined) answer = await steps[api]();
fs.writeFileSync("history.json", JSON.stringify(history));
console.log(answer);
