package anthropic

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/rowseal/rowseal/agent"
)

// native is a reply as the API gave it.
type native struct {
	blocks []sdk.ContentBlockParamUnion
	// prefix is a hash of the request that it answered.
	prefix string
}

// history returns the messages of a prompt, and a hash of all that the next reply will follow.
//
// The API binds a thinking block to the system prompt, the tools and the messages before it, and refuses
// a request in which any of those has changed. So a reply keeps its thinking only while they are the same.
func history(prompt *agent.Prompt) (messages []sdk.MessageParam, prefix string) {
	hash := sha256.New()
	sent := json.NewEncoder(hash)
	_ = sent.Encode([]any{prompt.System, prompt.Tools}) // sending the request meets any error again
	for _, turn := range prompt.Turns {
		message := messageOf(turn, string(hash.Sum(nil)))
		messages = append(messages, message)
		_ = sent.Encode(message)
	}
	return messages, string(hash.Sum(nil))
}

func messageOf(turn agent.Turn, prefix string) sdk.MessageParam {
	if turn.Reply != nil {
		return sdk.NewAssistantMessage(blocksOf(turn.Reply, prefix)...)
	}
	if len(turn.Results) == 0 {
		return sdk.NewUserMessage(sdk.NewTextBlock(turn.Text))
	}
	var blocks []sdk.ContentBlockParamUnion
	for _, result := range turn.Results {
		blocks = append(blocks, sdk.NewToolResultBlock(result.CallID, result.Text, result.Failed))
	}
	return sdk.NewUserMessage(blocks...)
}

func blocksOf(reply *agent.Reply, prefix string) []sdk.ContentBlockParamUnion {
	said, isNative := reply.Native.(native)
	switch {
	case !isNative:
		return []sdk.ContentBlockParamUnion{sdk.NewTextBlock(reply.Text)}
	case said.prefix == prefix:
		return said.blocks
	default:
		return slices.DeleteFunc(slices.Clone(said.blocks), isThinking)
	}
}

func isThinking(block sdk.ContentBlockParamUnion) bool {
	return block.OfThinking != nil || block.OfRedactedThinking != nil
}
