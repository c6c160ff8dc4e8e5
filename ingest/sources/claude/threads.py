"""Which session a line belongs to: the file's own, or a subagent written into the same file."""

from ingest.records import Call, Session
from ingest.sources.claude import layout
from ingest.sources.claude.lines import Line
from ingest.sources.claude.state import State, remember


class Threads:
    def __init__(
        self, path: str, state: State, open_calls: dict[str, Call], batch_calls: dict[str, Call]
    ) -> None:
        self.path, self.state = path, state
        self.open_calls, self.batch_calls = open_calls, batch_calls
        self.touched: dict[str, Session] = {}

    def own(self, line: Line) -> Session:
        if self.state.session is None:
            if agent := layout.agent_id(self.path):
                self.state.session = layout.subagent(layout.owner(self.path) or line.session_id, agent)
            else:
                self.state.session = Session(layout.session_in(self.path))
        return self.state.session

    def of(self, line: Line, at: int | None) -> Session:
        session = self.state.session or self.own(line)
        if session.source is None:
            if line.is_sidechain:
                session = self._sidechain(line, session, at)
            elif line.session_id != session.key or line.request_session_id or line.forked_from:
                self._note_copy(line, session, at)
        session.cwd = session.cwd or line.cwd
        session.version = line.version or session.version
        if line.git_branch and line.git_branch != "HEAD":
            session.branch = line.git_branch
        return session

    def relayed(self, line: Line, agent: str, at: int | None) -> Session:
        """The subagent of a progress line. Its own file, if there is one, tells more."""
        call = self.open_calls.get(line.parent_tool_use_id or "")
        session = self.state.inline.get(agent) or self._start(agent, line, at, call)
        session.fallback = True
        self.touched[session.key] = session
        return session

    def all(self) -> list[Session]:
        if (own := self.state.session) is None:
            return []
        own.born = self.state.born
        return [own, *self.touched.values()]

    def _note_copy(self, line: Line, session: Session, at: int | None) -> None:
        origin = line.request_session_id or line.session_id
        if line.forked_from:
            origin = line.forked_from.session_id
        if origin and origin != session.key:
            session.forked_from = origin  # the last one named is the nearest ancestor
            if at is not None:
                self.state.born = max(self.state.born or 0, at + 1)

    def _sidechain(self, line: Line, own: Session, at: int | None) -> Session:
        """Release 1 gave subagents no id: each is a chain of lines, named here by its first."""
        chains = self.state.chains
        agent = line.agent_id or chains.get(line.parent_uuid or "")
        if agent is None:
            latest = next(reversed(chains.values()), None) if line.parent_uuid else None
            agent = latest or line.uuid or "sidechain"
        if line.uuid:
            remember(chains, line.uuid, agent)
        session = self.state.inline.get(agent) or self._start(agent, line, at, self._briefed_by(line))
        self.touched[session.key] = session
        return session

    def _briefed_by(self, line: Line) -> Call | None:
        content = line.message.content if line.message else None
        brief = content[0].text if content and isinstance(content, list) else content
        calls = (call for call in self.open_calls.values() if call.action == "subagent" and not call.child)
        return next((call for call in calls if call.input.get("prompt") == brief), None)

    def _start(self, agent: str, line: Line, at: int | None, call: Call | None) -> Session:
        own = self.own(line)
        session = layout.subagent(own.parent or own.key, agent)
        session.born = max(at or 0, self.state.born or 0) or None
        session.cwd, session.branch, session.version = line.cwd or own.cwd, own.branch, own.version
        if call:
            session.spawned_by, session.agent, session.title = call.native_id, call.target, call.description
            call.child = session.key
            self.batch_calls[call.key] = call
        remember(self.state.inline, agent, session)
        return session
