package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/agent/anthropic"
	"github.com/rowseal/rowseal/agent/openai"
	"github.com/rowseal/rowseal/agent/script"
	"github.com/rowseal/rowseal/fault"
)

func (a *app) declareModel(flags *pflag.FlagSet) {
	flags.StringVar(&a.asking.Model, "model", "", "openai:NAME, anthropic:NAME or script:FILE (default ask.model, or $ROWSEAL_MODEL)")
	flags.StringVar(&a.asking.BaseURL, "base-url", "", "the model's endpoint, as in http://localhost:11434/v1")
	flags.BoolVar(&a.asking.HideValues, "hide-values", false, "keep every cell's value from the model")
	flags.IntVar(&a.asking.MaxSteps, "max-steps", 0, "the calls that one question may make, its answer included (default 25)")
	flags.Int64Var(&a.asking.MaxTokens, "max-tokens", 0, "the tokens that one question may use (default 500000)")
	flags.DurationVar(&a.asking.Timeout, "ask-timeout", 0, "the time that one question may take (default 10m)")
}

func (s *settings) askOver(file rowseal.AskConfig) rowseal.AskConfig {
	flags := s.asking
	return rowseal.AskConfig{
		Model: cmp.Or(flags.Model, file.Model, os.Getenv("ROWSEAL_MODEL")), BaseURL: cmp.Or(flags.BaseURL, file.BaseURL),
		HideValues: flags.HideValues || file.HideValues,
		MaxSteps:   cmp.Or(flags.MaxSteps, file.MaxSteps), MaxTokens: cmp.Or(flags.MaxTokens, file.MaxTokens),
		MaxReplyTokens: file.MaxReplyTokens, Timeout: cmp.Or(flags.Timeout, file.Timeout),
		ExtraBody: file.ExtraBody,
	}
}

const modelHint = "Pass --model, or set ROWSEAL_MODEL or ask.model, to one of:\n" +
	"  anthropic:NAME   with ANTHROPIC_API_KEY\n" +
	"  openai:NAME      with OPENAI_API_KEY, or --base-url http://localhost:11434/v1 for Ollama and the like\n" +
	"  script:FILE      turns from a file, such as examples/decline.jsonl, with no key"

func (a *app) model(config rowseal.AskConfig) (agent.Model, error) {
	switch kind, name, _ := strings.Cut(config.Model, ":"); {
	case config.Model == "":
		return nil, fault.New(fault.InvalidConfig, "no model is set").WithHint(modelHint)
	case config.BaseURL != "" && !strings.HasPrefix(config.BaseURL, "http://") && !strings.HasPrefix(config.BaseURL, "https://"):
		return nil, fault.New(fault.InvalidConfig, "the base URL must start with http:// or https://")
	case kind == "openai" && name != "":
		return openai.New(name, config.BaseURL)
	case kind == "anthropic" && name != "":
		return anthropic.New(name, config.BaseURL)
	case kind == "script" && name != "":
		fmt.Fprintf(a.log, "No model is used: its turns come from the script %s. Everything else really runs.\n", printable(name))
		return script.Load(name)
	default:
		return nil, fault.New(fault.InvalidConfig, "%.100q is not a model", config.Model).WithHint(modelHint)
	}
}
