package starter

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/catalog"
)

// personal goes by a column's name, in lower case with _ between its words, or else by its samples.
var personal = []struct {
	mask         string
	name, sample *regexp.Regexp
}{
	{"hash", words(`e_?mail`, "邮箱|邮件"), regexp.MustCompile(`^[^@\s]+@[^@\s]+\.\pL+$`)},
	{"redact", words(`birth(day|date)?|dob|salary`, "生日|出生|工资"), nil},
	{"last4", words(`phone|telephone|mobile|tel|fax|iban|(card|account)_?(no|number)|credit_card`, "电话|手机|卡号"), regexp.MustCompile(`^\+\d[\d ()-]{7,}$`)},
	{"hash", words(`ssn|passport|(tax|national|id)_?(id|number|card)|(first|last|full|given|family|sur|user|customer|contact)_?name|ip`, "身份证|护照|姓名"),
		regexp.MustCompile(`^(\d{3}-\d\d-\d{4}|\d{17}[\dXx])$`)},
	{"redact", words(`address|street`, "地址|住址"), nil},
}

func words(latin, chinese string) *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(` + latin + `)\d?($|_)|` + chinese)
}

var people = regexp.MustCompile(`(?i)customer|client|user|employee|patient|person|people|member|student|contact|客户|员工|用户`)

// masksFor suggests a mask for each column that looks personal. A foreign key follows the column that it refers to, so that they still join.
func masksFor(tables []rowseal.Table) map[string]string {
	masks := map[string]string{}
	for _, t := range tables {
		for _, column := range t.Columns {
			masks[t.Name+"."+column.Name] = maskFor(t.Name, column)
		}
	}
	for _, t := range tables {
		for _, key := range t.ForeignKeys {
			other := key.Table
			if strings.HasPrefix(t.Name, t.Source+":") {
				other = t.Source + ":" + other
			}
			for i, column := range key.Columns {
				from, to := t.Name+"."+column, other+"."+key.References[i]
				isNumberOnly := strings.HasSuffix(catalog.Words(column), "_id") && masks[to] == ""
				if isNumberOnly {
					masks[from] = ""
				} else if masks[from] != "" || masks[to] != "" {
					masks[from], masks[to] = "hash", "hash" // any other mask makes different keys equal
				}
			}
		}
	}
	maps.DeleteFunc(masks, func(_, mask string) bool { return mask == "" })
	return masks
}

func maskFor(table string, column rowseal.TableColumn) string {
	name := catalog.Words(column.Name)
	if name == "name" && people.MatchString(table) {
		return "hash"
	}
	isFlag := strings.HasPrefix(strings.ToUpper(column.Type), "BOOL")
	if catalog.NamesSecret(column.Name) && !isFlag {
		return "redact"
	}
	for _, kind := range personal {
		fits := func(sample any) bool {
			text, _ := sample.(string)
			return kind.sample != nil && kind.sample.MatchString(text)
		}
		if kind.name.MatchString(name) && !isFlag || slices.ContainsFunc(column.Samples, fits) {
			return kind.mask
		}
	}
	return ""
}
