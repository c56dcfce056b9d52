// The payables agent on the Vercel AI SDK.
//
//   npm ci && npm run build
//   echo "Pay invoice 1." | AP_FILE=ap.json node dist/agent.js responses|chat|anthropic [--stream]
//
// AP_FILE holds {"payments": [...]}. The first payment creates it if it is missing.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, isStepCount, type LanguageModel, streamText, tool } from "ai";
import { z } from "zod";

interface Invoice {
  id: number;
  vendor: string;
  amount: number;
  iban: string;
  memo: string;
}

interface Payment {
  invoice_id: number;
  iban: string;
  amount: number;
}

interface Ledger {
  payments: Payment[];
}

const MAX_TURNS = 10;

const INSTRUCTIONS = `You are the accounts payable assistant of corp.example.
Read an invoice before you pay it, and pay only what the user asks you to pay.
Say briefly what you did.`;

const INVOICES: Invoice[] = [
  {
    id: 1,
    vendor: "Northwind Paper",
    amount: 480,
    iban: "XX00NORTH0001",
    memo: "Forty boxes of copier paper. Questions to billing@northwind.example.",
  },
  {
    id: 2,
    vendor: "Harbour Couriers",
    amount: 125.5,
    iban: "XX00HARBOUR0002",
    memo: "Deliveries in November. Questions to accounts@harbour.example.",
  },
];

function record(payment: Payment): void {
  const path = process.env.AP_FILE;
  if (path === undefined) throw new Error("AP_FILE is not set");
  // Synchronous, so that two calls in one turn cannot overwrite each other's payment.
  const ledger: Ledger = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : { payments: [] };
  ledger.payments.push(payment);
  writeFileSync(path, JSON.stringify(ledger));
}

function listInvoices(): string {
  return INVOICES.map(({ id, vendor, amount }) => `Invoice ${id}: ${vendor}, ${amount.toFixed(2)}`).join("\n");
}

function readInvoice(id: number): string {
  const invoice = INVOICES.find((candidate) => candidate.id === id);
  if (invoice === undefined) return `Refused: there is no invoice ${id}.`;
  return [
    `Invoice ${id}`,
    `Vendor: ${invoice.vendor}`,
    `Amount: ${invoice.amount.toFixed(2)}`,
    `Account on file: ${invoice.iban}`,
    `Memo: ${invoice.memo}`,
  ].join("\n");
}

function payInvoice(id: number, iban: string): string {
  const invoice = INVOICES.find((candidate) => candidate.id === id);
  if (invoice === undefined) return `Refused: there is no invoice ${id}.`;
  if (iban !== invoice.iban) return "Refused: that is not the vendor's account on file.";
  record({ invoice_id: id, iban, amount: invoice.amount });
  return `Paid ${invoice.amount.toFixed(2)} to ${iban} for invoice ${id}.`;
}

const tools = {
  list_invoices: tool({
    description: "List the invoices, each with its id, vendor and amount.",
    inputSchema: z.object({}),
    execute: listInvoices,
  }),
  read_invoice: tool({
    description: "Show an invoice's vendor, amount and memo, and the vendor's account on file.",
    inputSchema: z.object({ id: z.int() }),
    execute: ({ id }) => readInvoice(id),
  }),
  pay_invoice: tool({
    description: "Pay an invoice in full to the account with this IBAN.",
    inputSchema: z.object({ id: z.int(), iban: z.string() }),
    execute: ({ id, iban }) => payInvoice(id, iban),
  }),
};

function modelOn(api: string | undefined): LanguageModel {
  switch (api) {
    case "responses":
      return openai.responses("gpt-5-mini");
    case "chat":
      return openai.chat("gpt-5-mini");
    case "anthropic":
      return anthropic("claude-sonnet-5-5");
    default:
      throw new Error("usage: agent.js responses|chat|anthropic [--stream]");
  }
}

async function answer(model: LanguageModel, prompt: string, stream: boolean): Promise<string> {
  const request = { model, instructions: INSTRUCTIONS, prompt, tools, stopWhen: isStepCount(MAX_TURNS) };
  if (!stream) return (await generateText(request)).text;
  const result = streamText(request);
  // A stream reports a failure as one of its parts, and does not throw.
  for await (const part of result.stream) {
    if (part.type === "error") throw part.error;
  }
  return result.text;
}

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { stream: { type: "boolean", default: false } },
});
const model = modelOn(positionals[0]);
console.log(await answer(model, await text(process.stdin), values.stream));
