package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// These are below what clients show their models whole: 24 KB, and 12 KB in Codex with a model that it does not know.
const longestReply, longestForCodex = 22_000, 11_000

// withoutClientArguments drops the one that Gemini CLI adds to every tool, and forwards.
func withoutClientArguments(arguments json.RawMessage) json.RawMessage {
	const geminis = "wait_for_previous"
	var given map[string]json.RawMessage
	if !bytes.Contains(arguments, []byte(geminis)) || json.Unmarshal(arguments, &given) != nil || given[geminis] == nil {
		return arguments
	}
	delete(given, geminis)
	arguments, _ = json.Marshal(given) // it has just been parsed
	return arguments
}

func isCodex(request *mcp.CallToolRequest) bool {
	name := ""
	if client := request.ClientInfo(); client != nil {
		name = client.Name
	}
	if request.Extra != nil {
		name += request.Extra.Header.Get("User-Agent")
	}
	return strings.Contains(strings.ToLower(name), "codex")
}

// progressEvery is well below the minute after which clients give up on a silent call.
const progressEvery = 2 * time.Second

// reportProgress tells a client that asked for it how many seconds a call has taken, until ctx ends.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest, doing string) {
	token, began := request.Params.GetProgressToken(), time.Now()
	for ticks := time.Tick(progressEvery); ; {
		select {
		case <-ticks:
			progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: time.Since(began).Round(time.Second).Seconds(), Message: doing}
			_ = request.Session.NotifyProgress(ctx, progress) // if the client has gone, ctx ends
		case <-ctx.Done():
			return
		}
	}
}
