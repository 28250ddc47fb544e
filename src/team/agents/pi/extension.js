// Gives Pi the seat's rules and tools, and tells the hook of each run's prompt and of its end.
// The launch defines TEAM above this line.
import { execFile, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"

const tell = (event) =>
  new Promise((done) => {
    const [program, ...words] = TEAM.hook
    const hook = spawn(program, words, { stdio: ["pipe", "ignore", "ignore"], timeout: 15_000 })
    hook.on("error", done).on("close", done)
    hook.stdin.on("error", () => {}).end(JSON.stringify(event))
  })

// Why a cap forbids the next tool call, if one does.
const askGate = () =>
  new Promise((done) => {
    const [program, ...words] = TEAM.gate
    execFile(program, words, { timeout: 15_000 }, (_, text) => done(text && JSON.parse(text).reason))
  })

export default (pi) => {
  const rules = readFileSync(TEAM.rules, "utf8")
  let run // a prompt that comes during a run joins it

  const end = async (aborted, context) => {
    if (!run) return
    const { turn, reply } = run
    run = undefined
    const texts = reply?.content.filter((part) => part.type === "text").map((part) => part.text)
    await tell({
      turn,
      context: context.getContextUsage()?.percent,
      stop: aborted ? "aborted" : reply?.stopReason,
      text: reply?.errorMessage ?? texts?.join("\n"),
    })
  }

  // Pi would end with 0, as it does for a person. Its own listeners must not count this one.
  process.prependOnceListener("SIGTERM", () => process.on("exit", () => (process.exitCode = 143)))
  pi.registerMcpServer("team", TEAM.server)
  pi.on("before_agent_start", async ({ prompt, systemPromptOptions }, context) => {
    systemPromptOptions.sections.team_rules = rules
    run ??= { turn: randomUUID() }
    const session = context.sessionManager.getSessionId()
    const file = context.sessionManager.getSessionFile()
    await tell({ turn: run.turn, session, file, prompt: prompt ?? "" })
  })
  pi.on("message_end", ({ message }) => {
    if (run && message.role === "assistant") run.reply = message
  })
  pi.on("tool_call", async (_, context) => {
    const reason = existsSync(TEAM.allowance) && (await askGate())
    if (!reason) return
    context.abort()
    return { block: true, reason }
  })
  // `agent_end` can be followed by a retry.
  pi.on("agent_settled", ({ aborted }, context) => end(aborted, context))
  pi.on("session_shutdown", (_, context) => end(true, context))
}
