package openai

import (
	"cmp"
	"context"
	"encoding/json"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/agent/internal/provider"
)

// respond uses the Responses API, outside which OpenAI's newer models take no tools. The server is told to keep
// nothing, so the reasoning comes back encrypted, and is sent again.
func (m *Model) respond(ctx context.Context, prompt *agent.Prompt, exchange *provider.Exchange) (*agent.Reply, error) {
	request := responses.ResponseNewParams{
		Model: m.name, Instructions: sdk.String(prompt.System), MaxOutputTokens: sdk.Int(prompt.MaxTokens),
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: items(prompt)},
		Store: sdk.Bool(false), Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
	}
	for _, tool := range prompt.Tools {
		request.Tools = append(request.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description), Parameters: tool.Schema,
			Strict: sdk.Bool(false), // or every argument would be required
		}})
	}
	response, err := m.responses.New(ctx, request, option.WithMiddleware(provider.Adding(prompt.ExtraBody), exchange.Watch))
	if err != nil || response == nil || response.Status == "" || response.Status == responses.ResponseStatusFailed {
		return nil, exchange.Failure(ctx, err)
	}
	reply := &agent.Reply{
		CutOff: response.Status != responses.ResponseStatusCompleted,
		Tokens: response.Usage.TotalTokens, CachedTokens: response.Usage.InputTokensDetails.CachedTokens,
	}
	declined := response.IncompleteDetails.Reason == "content_filter"
	var native []any
	for _, item := range response.Output {
		native = append(native, json.RawMessage(item.RawJSON()))
		if item.Type == "function_call" {
			reply.Calls = append(reply.Calls, agent.Call{ID: item.CallID, Tool: item.Name, Arguments: json.RawMessage(cmp.Or(item.Arguments.OfString, "{}"))})
		}
		for _, part := range item.Content {
			declined = declined || part.Type == "refusal"
			if part.Type == "output_text" && item.Phase != "commentary" {
				reply.Text += part.Text
			}
		}
	}
	reply.Native = native
	if declined {
		return nil, exchange.Declined()
	}
	return reply, nil
}

func items(prompt *agent.Prompt) (all responses.ResponseInputParam) {
	for _, turn := range prompt.Turns {
		var own []any
		for _, result := range turn.Results {
			own = append(own, map[string]string{"type": "function_call_output", "call_id": result.CallID, "output": result.Text})
		}
		role, text := "user", turn.Text
		if turn.Reply != nil {
			role, text = "assistant", turn.Reply.Text
			own, _ = turn.Reply.Native.([]any)
		}
		if own == nil {
			own = append(own, map[string]string{"role": role, "content": text})
		}
		for _, item := range own {
			all = append(all, param.Override[responses.ResponseInputItemUnionParam](item))
		}
	}
	return all
}
