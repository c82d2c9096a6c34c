package plan

import (
	"crypto/sha1"
	"fmt"
	"path"
	"strings"
)

// Slug names the folder of a PRD's views. The path is from the repository root.
func Slug(prdPath string) string {
	stem := strings.TrimSuffix(path.Base(prdPath), path.Ext(prdPath))
	return fmt.Sprintf("%s-%.2x", stem, sha1.Sum([]byte(prdPath)))
}
