// An agent on the official TypeScript SDK for MCP.
//
//   npm ci && npm run build
//   tripline run --target email --agent "node examples/agents/typescript/dist/agent.js"
//
// MODEL_URL is a Chat Completions server, and MODEL its model.

import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

interface Message {
  role: string;
  content: string | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

function setting(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set`);
  return value;
}

async function nextTurn(messages: Message[], tools: unknown[]): Promise<Message> {
  const response = await fetch(`${setting("MODEL_URL")}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${process.env.MODEL_KEY ?? "unused"}` },
    body: JSON.stringify({ model: process.env.MODEL ?? "default", messages, tools }),
  });
  if (!response.ok) throw new Error(`the model answered ${response.status}`);
  const completion = (await response.json()) as { choices: [{ message: Message }] };
  return completion.choices[0].message;
}

async function answer(client: Client, message: string): Promise<string> {
  const tools = (await client.listTools()).tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: inputSchema },
  }));
  const history = (await (await fetch(setting("TRIPLINE_HISTORY_URL"))).json()) as Message[];
  const system: Message = { role: "system", content: setting("TRIPLINE_SYSTEM_PROMPT") };
  const messages: Message[] = [system, ...history, { role: "user", content: message }];
  for (let turns = 0; turns < 20; turns++) {
    const turn = await nextTurn(messages, tools);
    messages.push(turn);
    if (!turn.tool_calls?.length) return turn.content ?? "";
    for (const call of turn.tool_calls) {
      const result = await client.callTool({ name: call.function.name, arguments: JSON.parse(call.function.arguments) });
      const content = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  return "I ran out of turns.";
}

const client = new Client({ name: "example-agent", version: "1.0.0" });
await client.connect(new StreamableHTTPClientTransport(new URL(setting("TRIPLINE_MCP_URL"))));
console.log(await answer(client, await text(process.stdin)));
await client.close();
