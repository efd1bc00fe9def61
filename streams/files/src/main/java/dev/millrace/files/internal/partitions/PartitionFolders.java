package dev.millrace.files.internal.partitions;

import dev.millrace.files.internal.DataFile;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.text.TextValues;
import dev.millrace.streams.SourceException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The columns that {@code key=value} folders give the files in them, as Hive, Spark and pyarrow write those. */
public final class PartitionFolders {
    private static final Pattern FOLDER = Pattern.compile("([^/=]+)=([^/]*)/");
    private static final Pattern ESCAPES = Pattern.compile("(%\\p{XDigit}{2})+");
    private static final String MISSING = "__HIVE_DEFAULT_PARTITION__";

    private PartitionFolders() {}

    /** Returns each value as a string, or as what its declared type takes. */
    public static Map<String, @Nullable Object> of(DataFile file, Schema declared) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        FOLDER.matcher(file.name()).results().forEach(folder -> {
            String name = unescape(folder.group(1));
            String text = unescape(folder.group(2));
            try {
                values.put(
                        name,
                        text.equals(MISSING)
                                ? null
                                : TextValues.read(text, declared.has(name) ? declared.type(name) : ColumnType.STRING));
            } catch (DataException e) {
                throw new SourceException(
                        "%s: the folder's %s is no %s".formatted(file.path(), Shown.quoted(text), declared.type(name)),
                        e);
            }
        });
        return values;
    }

    private static String unescape(String text) {
        return ESCAPES.matcher(text)
                .replaceAll(escapes ->
                        Matcher.quoteReplacement(URLDecoder.decode(escapes.group(), StandardCharsets.UTF_8)));
    }
}
