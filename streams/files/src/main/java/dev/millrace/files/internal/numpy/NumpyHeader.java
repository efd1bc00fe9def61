package dev.millrace.files.internal.numpy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.BinaryInput;
import dev.millrace.files.internal.DataFile;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.text.TextValues;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a {@code .npy} file says of itself. An array of records has a column for each field, and any other array has one.
 *
 * @param rowBytes the bytes of a row, with any padding
 * @param byColumns whether it is in Fortran's order, as arrays from pandas often are
 */
record NumpyHeader(long start, long rows, int rowBytes, boolean byColumns, List<NumpyField> fields) {
    private static final String MAGIC = "\u0093NUMPY";
    private static final int MOST_BYTES = 1 << 22;
    private static final int MOST_ROW_BYTES = 1 << 28;
    private static final Pattern TUPLES =
            Pattern.compile("'(?:[^'\\\\]|\\\\.)*+'|\"(?:[^\"\\\\]|\\\\.)*+\"|,?\\s*[)}]|\\(|True|False|(?<=\\d)L");

    @SuppressWarnings("ByteBufferBackingArray") // It is a whole array.
    static NumpyHeader of(DataFile file) throws IOException {
        if (!new String(file.start(MAGIC.length()), StandardCharsets.ISO_8859_1).equals(MAGIC)) {
            throw new DataException("it does not start as a .npy file does");
        }
        try (BinaryInput in = new BinaryInput(file)) {
            ByteBuffer first = in.read(MAGIC.length(), 6);
            int version = first.get(0);
            int length = version == 1 ? first.getChar(2) : first.getInt(2);
            if (length > MOST_BYTES) {
                throw new DataException("its header claims " + length + " bytes");
            }
            int at = version == 1 ? 10 : 12;
            NumpyHeader header = parse(
                    new String(in.read(at, length).array(), version < 3 ? StandardCharsets.ISO_8859_1 : UTF_8),
                    at + (long) length);
            long expected = Math.addExact(header.start, Math.multiplyExact(header.rows, header.rowBytes));
            if (file.size() != expected) {
                throw new DataException(
                        file.size() < expected
                                ? "it is cut short"
                                : "it goes on after its array; save each array in a file of its own");
            }
            return header;
        }
    }

    /** The header is a Python literal, which differs from JSON in its tuples, its booleans and its last comma. */
    static NumpyHeader parse(String text, long start) {
        String json = TUPLES.matcher(text.strip()).replaceAll(found -> {
            String token = found.group();
            return Matcher.quoteReplacement(
                    token.equals("(")
                            ? "["
                            : token.endsWith(")")
                                    ? "]"
                                    : token.endsWith("}")
                                            ? "}"
                                            : token.equals("L")
                                                    ? ""
                                                    : Character.isLetter(token.charAt(0))
                                                            ? token.toLowerCase(Locale.ROOT)
                                                            : token);
        });
        if (!(TextValues.json(json) instanceof Map<?, ?> header
                && header.get("shape") instanceof List<?> shape
                && header.get("fortran_order") instanceof Boolean byColumns)) {
            throw new DataException("its header is damaged");
        }
        if (shape.isEmpty()) {
            throw new DataException("it holds one value, and no rows");
        }
        List<Integer> inner = dimensions(shape.subList(1, shape.size()));
        List<NumpyField> fields = new ArrayList<>();
        long bytes = 0;
        for (Object described : header.get("descr") instanceof List<?> list
                ? list
                : List.of(List.of(Collator.VALUE, String.valueOf(header.get("descr")), inner))) {
            if (!(described instanceof List<?> parts
                            && parts.size() > 1
                            && parts.get(0) instanceof String name
                            && parts.get(1) instanceof String kind)
                    || (header.get("descr") instanceof List && !inner.isEmpty())) {
                throw new DataException("its records are nested, or in more than one dimension; save them flat");
            }
            NumpyField field = NumpyField.of(
                    name, kind, parts.size() > 2 ? dimensions((List<?>) parts.get(2)) : List.of(), (int) bytes);
            bytes += (long) field.itemBytes() * field.width();
            if (bytes > MOST_ROW_BYTES) {
                throw new DataException("a row is over the limit of 256 MiB");
            }
            if (!name.isEmpty()) {
                fields.add(field);
            }
        }
        return new NumpyHeader(
                start, ((Number) shape.get(0)).longValue(), (int) bytes, byColumns && !inner.isEmpty(), fields);
    }

    private static List<Integer> dimensions(List<?> sizes) {
        return sizes.stream()
                .map(size -> Math.toIntExact(((Number) size).longValue()))
                .toList();
    }

    Schema schema() {
        Map<String, ColumnType> types = new LinkedHashMap<>();
        fields.forEach(field -> types.put(field.name(), field.type()));
        return Schema.of(types);
    }
}
