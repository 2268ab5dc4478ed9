package ccache

// Format is the version of an export's layout.
const Format = 1

// An export is a directory with two files. The entries are in a single archive, because an archive keeps their times
// through any copy or upload, and can be replaced atomically.
const (
	// Archive is a tar file. Its first member is formatMember, and the entries follow under their own names.
	Archive = "kiln-ccache.tar"
	// IDFile holds a hash of the entries' names, so that CI can skip the upload if the entries are unchanged.
	IDFile = "kiln-ccache.id"
)

// formatMember is the name of the archive member that holds Format, in decimal.
const formatMember = "format"
