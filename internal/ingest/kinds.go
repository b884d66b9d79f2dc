package ingest

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

type fileKind uint8

const (
	otherFile fileKind = iota
	delimitedFile
	jsonFile
	parquetFile
	workbookFile
	// foreignFile is a spreadsheet that is turned into a workbook first.
	foreignFile
)

var kinds = map[string]fileKind{
	".csv": delimitedFile, ".tsv": delimitedFile, ".txt": delimitedFile, ".json": jsonFile, ".jsonl": jsonFile, ".ndjson": jsonFile,
	".parquet": parquetFile, ".xlsx": workbookFile, ".xlsm": workbookFile, ".xls": foreignFile, ".xlsb": foreignFile, ".ods": foreignFile,
}

// Use is the most that can be done with a file itself, apart from its tables.
type Use uint8

// The uses. Each from [ForScripts] on includes that.
const (
	// Private is for a file that is a table and nothing more, since its name is that of a secret or a configuration.
	Private Use = iota
	// Closed is for one that is named, and never opened.
	Closed
	ForScripts
	HasLines
	HasSheets
)

// document is a kind of file that rowseal makes no table of.
type document struct {
	extensions []string
	use        Use
	reason     string
}

// scripts has Python that reads a file of some formats, if that is the only one that it is given.
var scripts = map[string]string{
	".html": readHTML, ".htm": readHTML, ".xhtml": readHTML, ".xml": "pd.read_xml(*files.values())", ".fwf": "pd.read_fwf(*files.values())",
	".dta": "pd.read_stata(*files.values())", ".sas7bdat": "pd.read_sas(*files.values())", ".xpt": "pd.read_sas(*files.values())",
}

const readHTML = "pd.read_html(*files.values())[0]"

// Script returns Python that reads the file, or nothing if there is no usual way.
func (f *File) Script() string {
	if _, extension := split(f.Name); f.Use > Closed {
		return scripts[extension]
	}
	return ""
}

const (
	textData = "data as text, in a layout that has to be given"
	xmlData  = "XML, which a script can read"
)

// documents are all the other formats that a source shows.
var documents = []document{
	{strings.Fields(".md .markdown .rst .adoc .tex .names .readme .info"), HasLines, "a document"},
	{strings.Fields(".txt .text"), HasLines, "text, which may be a document or a table"},
	{strings.Fields(".html .htm .xhtml"), HasLines, "HTML, whose tables a script can read"},
	{strings.Fields(".xml .kml .gpx .rdf"), HasLines, xmlData},
	{strings.Fields(".dat .data .tab .psv .prn .fwf .arff .geojson .gmt .bed .gff .vcf .fasta .mtx .tle .sp3 .epw .tm2 .pan .ond .las .ttl .ics"), HasLines, textData},
	{strings.Fields(".pdf .docx .odt .pptx .rtf"), ForScripts, "a document that only a script can open"},
	{strings.Fields(".dta .sav .sas7bdat .xpt .feather .arrow .orc .npy .npz .mat .nc .cdf .dbf .shp"), ForScripts, "binary data that only a script can open"},
	{strings.Fields(".zip .tar .tgz .7z .rar .bz2 .xz .zst"), Closed, "an archive; the operator can unpack it"},
	{strings.Fields(".sqlite .sqlite3 .db .duckdb .gpkg .mdb .accdb"), Closed, "a database; the operator can add it as a source"},
}

// notData are the extensions of code, settings, logs, keys and pictures. Such a file is not even named, and neither is one with no extension.
var notData = strings.Fields(`.py .pyc .pyi .ipynb .r .rmd .jl .m .go .rs .c .h .cc .cpp .java .class .jar .js .mjs .ts .tsx .jsx .map .css .php .rb .pl .sh .bat .ps1
	.sql .do .sas .so .dll .exe .o .a .whl .mod .sum .lock .yaml .yml .toml .ini .cfg .conf .config .properties .plist .csproj .vbproj .vcxproj .props .targets .pubxml .publishsettings .user .iml .rdg .env .tf .tfstate .tfvars .log .bak .old .orig .tmp .swp
	.pem .key .pub .crt .cer .der .p12 .pfx .jks .gpg .pgp .asc .kdbx .ppk .png .jpg .jpeg .gif .svg .ico .webp .woff .woff2 .ttf .crc`)

// mayBeData reports whether a file of an unknown format is worth naming.
func mayBeData(name string) bool {
	_, extension := split(name)
	return extension != "" && !slices.Contains(notData, extension)
}

// CheckExtension refuses one that an operator cannot add to those of data files.
func CheckExtension(extension string) error {
	if _, own := split("a" + extension); own != extension || !mayBeData("a"+extension) {
		return fault.New(fault.InvalidConfig, "extensions cannot have %q", extension).
			WithHint("Give one such as .epw, in lower case. Those of code, settings, logs and keys are never read.")
	}
	return nil
}

var readme = regexp.MustCompile(`(?i)^(read_?me|notes|codebook|descriptions?|metadata)$`)

// documentOf returns the kind of a file by its name, or nil.
func documentOf(name string) *document {
	stem, extension := split(name)
	if extension == "" && readme.MatchString(stem) || strings.HasSuffix(name, ".schema.json") {
		return &documents[0]
	}
	for i, d := range documents {
		if slices.Contains(d.extensions, extension) {
			return &documents[i]
		}
	}
	return nil
}

// IsProse reports whether the file is a document that may tell of the data.
func (f *File) IsProse() bool {
	d := documentOf(f.Name)
	return f.Use == HasLines && f.Tables() == nil && (d == &documents[0] || d == &documents[1]) && !strings.HasSuffix(f.Name, ".json")
}

func (k fileKind) use() Use {
	switch k {
	case parquetFile:
		return ForScripts
	case workbookFile, foreignFile:
		return HasSheets
	default:
		return HasLines
	}
}

func gzipped(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// split returns a file's name without its extension, and that in lower case. Neither has any .gz.
func split(path string) (stem, extension string) {
	stem = filepath.Base(path)
	if gzipped(stem) {
		stem = stem[:len(stem)-len(".gz")]
	}
	return strings.TrimSuffix(stem, filepath.Ext(stem)), strings.ToLower(filepath.Ext(stem))
}

func kindOf(path string) fileKind {
	_, extension := split(path)
	if gzipped(path) && kinds[extension] > jsonFile {
		return otherFile
	}
	return kinds[extension]
}

// isDataFile judges one in a folder, where .txt is more often prose than a table.
func isDataFile(entry fs.DirEntry) bool {
	return !entry.IsDir() && !isHidden(entry.Name()) && kindOf(entry.Name()) != otherFile && documentOf(entry.Name()) == nil
}
