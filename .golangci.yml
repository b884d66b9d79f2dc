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
          files: ["**/guard/**", "**/internal/facts/*", "**/internal/sqltext/*", "**/internal/suggest/*", "!$test"]
          deny: &own [{pkg: github.com/rowseal/rowseal, desc: imports point down only}]
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/guard
            - github.com/rowseal/rowseal/internal/facts
            - github.com/rowseal/rowseal/internal/sqltext
            - github.com/rowseal/rowseal/internal/suggest
        evidence:
          list-mode: lax
          files: ["**/internal/evidence/**", "**/internal/table/**", "**/internal/atomicfile/**", "**/internal/reexec/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/internal/atomicfile
            - github.com/rowseal/rowseal/internal/jsontext
            - github.com/rowseal/rowseal/internal/scratch
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/timezone
        sandbox:
          list-mode: lax
          files: ["**/internal/sandbox/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/internal/atomicfile
            - github.com/rowseal/rowseal/internal/evidence
            - github.com/rowseal/rowseal/internal/reexec
            - github.com/rowseal/rowseal/internal/sandbox
            - github.com/rowseal/rowseal/internal/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/timezone
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "**/internal/ingest/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/guard
            - github.com/rowseal/rowseal/internal/atomicfile
            - github.com/rowseal/rowseal/internal/engine
            - github.com/rowseal/rowseal/internal/facts
            - github.com/rowseal/rowseal/internal/lists
            - github.com/rowseal/rowseal/internal/reexec
            - github.com/rowseal/rowseal/internal/scratch
            - github.com/rowseal/rowseal/internal/steady
            - github.com/rowseal/rowseal/internal/sqltext
            - github.com/rowseal/rowseal/internal/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/timezone
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/guard
            - github.com/rowseal/rowseal/internal/dbt
            - github.com/rowseal/rowseal/internal/engine
            - github.com/rowseal/rowseal/internal/facts
            - github.com/rowseal/rowseal/internal/ingest
            - github.com/rowseal/rowseal/internal/lists
            - github.com/rowseal/rowseal/internal/queue
            - github.com/rowseal/rowseal/internal/rowfilter
            - github.com/rowseal/rowseal/internal/shape
            - github.com/rowseal/rowseal/internal/scratch
            - github.com/rowseal/rowseal/internal/steady
            - github.com/rowseal/rowseal/internal/sqltext
            - github.com/rowseal/rowseal/internal/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/timezone
        agent:
          list-mode: lax
          files: ["**/agent/**", "**/internal/eval/**", "**/internal/tools/**", "**/internal/gate/**", "**/internal/httpapi/**", "**/internal/web/**", "**/internal/mcpserver/**", "!$test"]
          deny:
            - {pkg: github.com/rowseal/rowseal/internal/cli, desc: imports point down only}
            - {pkg: github.com/rowseal/rowseal/internal/catalog, desc: data is reached through the tools}
            - {pkg: github.com/rowseal/rowseal/internal/caller, desc: calls go through the root package}
            - {pkg: github.com/rowseal/rowseal/internal/derive, desc: calls go through the root package}
            - {pkg: github.com/rowseal/rowseal/internal/sandbox, desc: Python is reached through the tools}
        logic:
          list-mode: lax
          files: ["**/internal/report/**", "**/internal/playbook/**", "**/internal/replay/**", "**/internal/checks/**", "!$test"]
          deny: *own
          allow:
            - github.com/rowseal/rowseal/fault
            - github.com/rowseal/rowseal/internal/checks
            - github.com/rowseal/rowseal/internal/evidence
            - github.com/rowseal/rowseal/internal/format
            - github.com/rowseal/rowseal/internal/jsontext
            - github.com/rowseal/rowseal/internal/lists
            - github.com/rowseal/rowseal/internal/replay
            - github.com/rowseal/rowseal/internal/sandbox
            - github.com/rowseal/rowseal/internal/suggest
            - github.com/rowseal/rowseal/internal/table
            - github.com/rowseal/rowseal/internal/timezone
formatters:
  enable: [gofmt]
