package cli

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/atomicfile"
)

type exported struct {
	Ref       string          `json:"ref"`
	Path      string          `json:"path"`
	Truncated bool            `json:"truncated"`
	Warnings  []fault.Warning `json:"warnings"`
}

func (a *app) export(short string) *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "export REF --out FILE",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			if out == "" {
				return errors.New("--out must name the file to write")
			}
			if strings.EqualFold(filepath.Ext(out), ".zip") {
				if err := a.tellContents(cmd.Context(), s, args[0]); err != nil {
					return err
				}
			}
			var content bytes.Buffer
			record, err := s.ExportArtifact(cmd.Context(), args[0], strings.TrimPrefix(filepath.Ext(out), "."), &content)
			if err != nil {
				return err
			}
			written := content.Bytes()
			if record.Kind == rowseal.KindReport && strings.EqualFold(filepath.Ext(out), ".md") {
				written, err = saveEmbedded(written, out)
				if err != nil {
					return err
				}
			}
			if err := atomicfile.Write(out, written, 0o666); err != nil {
				return unwritable(out, err)
			}
			return answer(a, exported{record.Ref, out, record.Truncated, record.Warnings}, nil, func(exported) {
				fmt.Fprintln(a.out, "Wrote", printable(out))
				printWarnings(a.log, record.Warnings)
			})
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the file to write; its extension picks the format")
	return command
}

var (
	embedded = regexp.MustCompile(`\[([^\]\n]*)\]\(data:(?:image/(\w+))?[\w/+-]*;base64,([\w+/=]*)\)`)
	// unsafeInName matches what a file system or a shell may take for more than a name.
	unsafeInName = regexp.MustCompile(`[^\pL\d._-]`)
)

// saveEmbedded moves the pictures and files within some Markdown to files beside it, which more viewers show.
func saveEmbedded(markdown []byte, out string) (_ []byte, failure error) {
	count := 0
	markdown = embedded.ReplaceAllFunc(markdown, func(link []byte) []byte {
		parts := embedded.FindSubmatch(link)
		count++
		name := fmt.Sprint(strings.TrimSuffix(filepath.Base(out), filepath.Ext(out)), "-", count, "-", strings.ReplaceAll(string(parts[1]), `\`, ""))
		name = unsafeInName.ReplaceAllString(strings.TrimSuffix(name+"."+string(parts[2]), "."), "_")
		content, _ := base64.StdEncoding.AppendDecode(nil, parts[3]) // rowseal has just encoded it
		if err := atomicfile.Write(filepath.Join(filepath.Dir(out), name), content, 0o666); err != nil {
			failure = unwritable(name, err)
		}
		return fmt.Appendf(nil, "[%s](%s)", parts[1], name)
	})
	return markdown, failure
}
