package cli

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rowseal/rowseal/internal/testenv"
)

func TestTwoReplicas(t *testing.T) {
	store, blobs := testenv.SharedStore(t)
	command := func(args ...string) string {
		cmd := exec.Command("rowseal", args...)
		cmd.Env = append(os.Environ(), "ROWSEAL_CACHE="+testenv.OwnCache(t))
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %s", args, out)
		}
		return string(out)
	}
	ref, local := regexp.MustCompile(`artifact://([\w/]+)`), t.TempDir()
	earlier := ref.FindStringSubmatch(command("query", "--json", "--store", local, "--data", "../../examples/shop", "FROM products"))[1]
	command("artifact", "copy", "--store", local, store, blobs)

	config := team + fmt.Sprintf("store: %s\nblobs: %s\n", store, blobs)
	a, b := serveWithPython(t, config).as("boss"), serveWithPython(t, config).as("boss")
	a.expect("GET /v1/artifacts/"+earlier, `200.*"row_count":18`)
	large := a.expect(`POST /v1/execute_sql {"sql": "SELECT md5(range::text) FROM range(20000)"}`, `200.*"(artifact://.*?)"`)
	step := b.expect(`POST /v1/run_python {"code": "result = len(load('a'))", "inputs": [{"name": "a", "ref": "`+large+`"}]}`, `200.*?"(artifact://.*?)"`)
	report := a.expect(`POST /v1/publish_report {"markdown": "{{`+step+`#value}} rows"}`, `200.*"artifact://(.*?)","text":"20000 rows`)
	b.expect("POST /v1/artifacts/"+report+"/replay", `200.*"same":true`)
	b.expect("POST /v1/reports/"+report+"/refresh", `200.*"version":2`)

	// One is killed while both are written to, with blobs and without.
	acknowledged := make(chan string, 1000)
	var clients sync.WaitGroup
	for n := range 8 {
		clients.Go(func() {
			for i := range 25 {
				if n == 0 && i == 10 {
					_ = a.cmd.Process.Kill()
				}
				got := []served{a, b}[n%2].send(t.Context(), fmt.Sprintf(`POST /v1/execute_sql {"sql": "SELECT md5((range + %d)::text) FROM range(%d)"}`, 100*n+i, 1+i%2*10000))
				if strings.HasPrefix(got, "200") {
					acknowledged <- ref.FindStringSubmatch(got)[1]
				} else if n%2 == 1 {
					t.Errorf("the other replica answered %.500s", got)
				}
			}
		})
	}
	clients.Wait()
	close(acknowledged)
	if len(acknowledged) < 110 || len(acknowledged) == 200 {
		t.Error(len(acknowledged), "were acknowledged")
	}
	for ref := range acknowledged {
		b.expect("GET /v1/artifacts/"+ref+"?limit=1", "200")
	}
	if out := command("artifact", "fsck", "--config", b.config); !strings.Contains(out, "is sound") {
		t.Error(out)
	}
}
