// Package anthropic is a model behind Anthropic's Messages API. Start with [New].
package anthropic

import (
	"context"
	"os"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/agent/internal/provider"
	"github.com/rowseal/rowseal/fault"
)

// Model implements [agent.Model].
type Model struct {
	messages sdk.MessageService
	name     string
}

// New takes its key from ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN. baseURL defaults to
// ANTHROPIC_BASE_URL, and then to Anthropic's own.
func New(name, baseURL string) (*Model, error) {
	if os.Getenv("ANTHROPIC_API_KEY")+os.Getenv("ANTHROPIC_AUTH_TOKEN") == "" {
		return nil, fault.New(fault.InvalidConfig, "anthropic:%s needs a key", name).WithHint("Set ANTHROPIC_API_KEY.")
	}
	// Without a timeout of our own, the SDK refuses to wait for a long reply.
	options := append(sdk.DefaultClientOptions(), option.WithMaxRetries(provider.Retries),
		option.WithHTTPClient(provider.Client), option.WithRequestTimeout(time.Hour))
	if baseURL != "" {
		options = append(options, option.WithBaseURL(baseURL))
	}
	return &Model{messages: sdk.NewMessageService(options...), name: name}, nil
}

// Name implements [agent.Model].
func (m *Model) Name() string { return "anthropic:" + m.name }

// Reply implements [agent.Model].
func (m *Model) Reply(ctx context.Context, prompt *agent.Prompt) (*agent.Reply, error) {
	messages, prefix := history(prompt)
	request := sdk.MessageNewParams{
		Model: m.name, MaxTokens: prompt.MaxTokens, System: []sdk.TextBlockParam{{Text: prompt.System}}, Messages: messages,
	}
	// Each request repeats the one before. Bedrock and Vertex take the mark on a block, and not on the request.
	last := request.Messages[len(request.Messages)-1].OfUser.Content
	*last[len(last)-1].GetCacheControl() = sdk.NewCacheControlEphemeralParam()
	for _, tool := range prompt.Tools {
		request.Tools = append(request.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Schema),
		}})
	}
	exchange := &provider.Exchange{Model: m.Name(), KeyVariable: "ANTHROPIC_API_KEY", URLHint: "A base URL does not end in /v1."}
	message, err := m.messages.New(ctx, request, option.WithMiddleware(provider.Adding(prompt.ExtraBody), exchange.Watch))
	if err != nil || message == nil || message.StopReason == "" {
		return nil, exchange.Failure(ctx, err)
	}
	if message.StopReason == sdk.StopReasonRefusal {
		return nil, exchange.Declined()
	}
	usage := message.Usage
	reply := &agent.Reply{
		CutOff:       message.StopReason != sdk.StopReasonEndTurn && message.StopReason != sdk.StopReasonToolUse,
		Tokens:       usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens + usage.OutputTokens,
		CachedTokens: usage.CacheReadInputTokens,
	}
	var blocks []sdk.ContentBlockParamUnion
	for _, block := range message.Content {
		reply.Text += block.Text
		if block.Type == "tool_use" {
			reply.Calls = append(reply.Calls, agent.Call{ID: block.ID, Tool: block.Name, Arguments: block.Input})
		}
		// Thinking must go back unchanged, and blank text must not.
		if block.Type != "text" || strings.TrimSpace(block.Text) != "" {
			blocks = append(blocks, block.ToParam())
		}
	}
	reply.Native = native{blocks: blocks, prefix: prefix}
	return reply, nil
}
