package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/testenv"
)

func TestThePythonClients(t *testing.T) {
	t.Parallel()
	pythonClients(t, "../..")
}

// pythonClients takes the root of a checkout.
func pythonClients(t *testing.T, root string) {
	python := testenv.ClientPython(t)
	// The model asks for a count, and then repeats the one that it was given.
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message := `"tool_calls":[{"id":"1","type":"function","function":{"name":"execute_sql","arguments":"{\"sql\":\"SELECT count(*) FROM products\"}"}}]`
		if count := regexp.MustCompile(`\[\[(\d+)]]`).FindSubmatch(body); count != nil {
			message = fmt.Sprintf(`"content":"%s products"`, count[1])
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant",%s}}]}`, message)
	}))
	defer model.Close()
	s := serveWithPython(t, "")
	for example, want := range map[string]string{"to_pandas.py": "2751 orders", "agent.py openai-chat:m How?": "18 products"} {
		cmd := exec.Command(python, strings.Fields(root+"/examples/clients/"+example)...)
		cmd.Env = append(os.Environ(), "ROWSEAL_URL="+s.URL, "ROWSEAL_TOKEN="+s.Token, "OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY=none")
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", example, err, out)
		}
	}
}
