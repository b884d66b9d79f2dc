package starter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/api"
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
	{"redact", address, nil},
}

var address = words(`address|street`, "地址|住址")

func words(latin, chinese string) *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(` + latin + `)\d?($|_)|` + chinese)
}

var people = regexp.MustCompile(`(?i)customer|client|user|employee|patient|person|people|member|student|contact|客户|员工|用户`)

// masksFor suggests a mask for each column that looks personal. Columns that foreign keys link are hashed together,
// since one that was left would show the same values, and any other mask would spoil their join.
func masksFor(tables []rowseal.Table) map[string]string {
	masks := map[string]string{}
	var links [][2]string
	for _, t := range tables {
		for _, column := range t.Columns {
			if mask := maskFor(t.Name, column); mask != "" && !pointsToAddress(t, column) {
				masks[t.Name+"."+column.Name] = mask
			}
		}
		links = append(links, linksOf(t)...)
	}
	for hasSpread := true; hasSpread; {
		hasSpread = false
		for _, link := range links {
			from, to := masks[link[0]], masks[link[1]]
			if from+to != "" && (from != "hash" || to != "hash") {
				masks[link[0]], masks[link[1]], hasSpread = "hash", "hash", true
			}
		}
	}
	return masks
}

// linksOf pairs each column of a foreign key with the one that it refers to, both as a role names them.
func linksOf(t rowseal.Table) (links [][2]string) {
	source := ""
	if strings.HasPrefix(t.Name, t.Source+":") {
		source = t.Source + ":"
	}
	for _, key := range t.ForeignKeys {
		for i, column := range key.Columns {
			links = append(links, [2]string{t.Name + "." + column, source + key.Table + "." + key.References[i]})
		}
	}
	return links
}

// pointsToAddress is true of a foreign key such as address_id, which is the number of a row and no address.
func pointsToAddress(t rowseal.Table, column rowseal.TableColumn) bool {
	isForeign := slices.ContainsFunc(t.ForeignKeys, func(key api.ForeignKey) bool { return slices.Contains(key.Columns, column.Name) })
	return isForeign && strings.Contains(strings.ToUpper(column.Type), "INT") && address.MatchString(catalog.Words(column.Name))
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
