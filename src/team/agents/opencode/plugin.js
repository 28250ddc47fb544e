// Tells HOOK of each turn's prompts and of its end, writes what each reply has used to REPLIES, and
// asks GATE before a tool call. The launch defines those above this line.
import { appendFileSync, existsSync } from "node:fs"
import { dirname } from "node:path"

export const Team = async ({ $, client }) => {
  delete process.env.npm_config_fetch_retries
  const turns = new Map() // the open turn of each session
  const textOf = (parts) =>
    parts.filter((part) => part.type === "text").map((part) => part.text).join("\n")
  const tell = (event) => $`${HOOK} < ${new Response(JSON.stringify(event))}`.quiet()

  const begin = async (session, { message, parts }) => {
    if ((await client.session.get({ path: { id: session } })).data.parentID) return // a sub-agent's
    // A prompt that comes during a turn joins it.
    if (!turns.has(session)) turns.set(session, { turn: message.id })
    const typed = parts.filter((part) => !part.synthetic)
    await tell({ session, turn: turns.get(session).turn, prompt: textOf(typed) })
  }

  const end = async (session) => {
    const open = turns.get(session)
    if (!turns.delete(session)) return
    const request = { path: { id: session }, query: { limit: 1 } }
    const { info, parts } = (await client.session.messages(request)).data[0]
    // An error that OpenCode got over, as by compacting, is followed by a finished reply.
    const error = info.error ?? (info.finish ? undefined : open.error)
    const answer = info.role === "assistant" ? textOf(parts) : ""
    await tell({ turn: open.turn, error, finish: info.finish, answer })
  }

  const count = ({ id, time, modelID, cost, tokens }) => {
    if (!(tokens?.input || tokens?.output) || !existsSync(dirname(REPLIES))) return
    appendFileSync(REPLIES, `${JSON.stringify({ id, time, modelID, cost, tokens })}\n`)
  }

  const stopAtCap = async ({ sessionID }) => {
    const verdict = existsSync(ALLOWANCE) && (await $`${GATE}`.nothrow().text())
    if (!verdict) return
    for (const id of new Set([sessionID, ...turns.keys()])) client.session.abort({ path: { id } })
    throw new Error(JSON.parse(verdict).reason)
  }

  return {
    "tool.execute.before": stopAtCap,
    "chat.message": ({ sessionID }, output) => begin(sessionID, output).catch(() => {}),
    event: async ({ event: { type, properties } }) => {
      if (type === "message.updated") count(properties.info)
      const open = turns.get(properties?.sessionID)
      if (open && type === "session.error") open.error = properties.error
      if (open && type === "session.idle") end(properties.sessionID).catch(() => {})
    },
  }
}
