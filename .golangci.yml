version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, nolintlint, revive, rowserrcheck, unconvert, unparam]
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      - {path: _test\.go, linters: [gocritic], text: exitAfterDefer}
      - {path: python_test\.go, linters: [errcheck], text: b\.expect} # it has checked the error that it returns
      - {path: duckdb/arrow\.go, linters: [gocritic], text: dupSubExpr} # in the code that cgo generates
  settings:
    # Imports point down the list in docs/architecture.md. Each rule names all that a layer may use.
    depguard:
      rules:
        fault:
          files: ["**/fault/*.go"]
          allow: [$gostd]
        guard:
          list-mode: lax
          files: ["**/guard/**", "**/internal/sql/facts/*", "**/internal/sql/sqltext/*", "**/internal/plumbing/suggest/*", "!$test"]
          deny: &own [{pkg: github.com/rowseal/rowseal, desc: imports point down only}]
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/guard
            - github.com/rowseal/rowseal/internal/sql/facts
            - github.com/rowseal/rowseal/internal/sql/sqltext
            - github.com/rowseal/rowseal/internal/plumbing/suggest
        evidence:
          list-mode: lax
          files: ["**/internal/evidence/**", "**/internal/table/**", "**/internal/plumbing/atomicfile/**", "**/internal/plumbing/reexec/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/internal/plumbing/atomicfile
            - github.com/rowseal/rowseal/internal/plumbing/jsontext
            - github.com/rowseal/rowseal/internal/plumbing/scratch
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/plumbing/timezone
        sandbox:
          list-mode: lax
          files: ["**/internal/sandbox/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/internal/plumbing/atomicfile
            - github.com/rowseal/rowseal/internal/evidence
            - github.com/rowseal/rowseal/internal/plumbing/reexec
            - github.com/rowseal/rowseal/internal/sandbox
            - github.com/rowseal/rowseal/internal/plumbing/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/plumbing/timezone
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "**/internal/ingest/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/guard
            - github.com/rowseal/rowseal/internal/plumbing/atomicfile
            - github.com/rowseal/rowseal/internal/engine
            - github.com/rowseal/rowseal/internal/sql/facts
            - github.com/rowseal/rowseal/internal/plumbing/lists
            - github.com/rowseal/rowseal/internal/plumbing/reexec
            - github.com/rowseal/rowseal/internal/plumbing/scratch
            - github.com/rowseal/rowseal/internal/plumbing/filestate
            - github.com/rowseal/rowseal/internal/sql/sqltext
            - github.com/rowseal/rowseal/internal/plumbing/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/plumbing/timezone
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/guard
            - github.com/rowseal/rowseal/internal/catalog/dbt
            - github.com/rowseal/rowseal/internal/engine
            - github.com/rowseal/rowseal/internal/sql/facts
            - github.com/rowseal/rowseal/internal/ingest
            - github.com/rowseal/rowseal/internal/plumbing/lists
            - github.com/rowseal/rowseal/internal/plumbing/queue
            - github.com/rowseal/rowseal/internal/catalog/rowfilter
            - github.com/rowseal/rowseal/internal/sql/shape
            - github.com/rowseal/rowseal/internal/plumbing/scratch
            - github.com/rowseal/rowseal/internal/plumbing/filestate
            - github.com/rowseal/rowseal/internal/sql/sqltext
            - github.com/rowseal/rowseal/internal/plumbing/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/plumbing/timezone
        agent:
          list-mode: lax
          files: ["**/agent/**", "**/internal/cli/eval/**", "**/internal/tools/**", "**/internal/server/auth/**", "**/internal/server/httpapi/**", "**/internal/server/web/**", "**/internal/server/mcpserver/**", "!$test"]
          deny:
            - {pkg: github.com/rowseal/rowseal/internal/cli, desc: imports point down only}
            - {pkg: github.com/rowseal/rowseal/internal/catalog, desc: data is reached through the tools}
            - {pkg: github.com/rowseal/rowseal/internal/derive/caller, desc: calls go through the root package}
            - {pkg: github.com/rowseal/rowseal/internal/derive, desc: calls go through the root package}
            - {pkg: github.com/rowseal/rowseal/internal/sandbox, desc: Python is reached through the tools}
        logic:
          list-mode: lax
          files: ["**/internal/report/**", "**/internal/playbook/**", "**/internal/derive/replay/**", "**/internal/derive/checks/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/internal/derive/checks
            - github.com/rowseal/rowseal/internal/evidence
            - github.com/rowseal/rowseal/internal/report/format
            - github.com/rowseal/rowseal/internal/plumbing/jsontext
            - github.com/rowseal/rowseal/internal/plumbing/lists
            - github.com/rowseal/rowseal/internal/derive/replay
            - github.com/rowseal/rowseal/internal/sandbox
            - github.com/rowseal/rowseal/internal/plumbing/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/plumbing/timezone
formatters:
  enable: [gofmt]
