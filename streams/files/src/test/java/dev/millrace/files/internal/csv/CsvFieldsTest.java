package dev.millrace.files.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.ShortNumber;
import dev.millrace.internal.Bytes;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** FastCSV is the reference. */
class CsvFieldsTest {
    private static final List<String> PIECES =
            List.of("a", "12", "longer than a word", "é", "台", " ", "\"", "\"\"", "\n", "\r\n", "\r", "D", "D");

    @Property(seed = "9", tries = 5000)
    void records_areSplitAsTheLibraryDoes(@ForAll long seed, @ForAll boolean damage) {
        Random random = new Random(seed);
        char delimiter = ",\t§".charAt(random.nextInt(3));
        StringBuilder text = new StringBuilder();
        for (int fields = 1 + random.nextInt(12); fields > 0; fields--) {
            String value = Stream.generate(() -> PIECES.get(random.nextInt(PIECES.size())))
                    .limit(random.nextInt(3))
                    .collect(Collectors.joining())
                    .replace('D', delimiter);
            boolean bare = value.matches("[^\"\r\n" + delimiter + "]*") || (damage && random.nextInt(4) == 0);
            text.append(bare ? value : '"' + value.replace("\"", "\"\"") + '"')
                    .append(random.nextInt(4) > 0 ? "" + delimiter : PIECES.get(8 + random.nextInt(3)));
        }

        assertThat(own(text.toString(), delimiter)).isEqualTo(byLibrary(text.toString(), delimiter));
    }

    @Property(seed = "9", tries = 10_000)
    void aShortNumber_isReadAsAnyOther(@ForAll long seed) {
        Random random = new Random(seed);
        byte[] text = new byte[12];
        for (int i = 0; i < text.length; i++) {
            text[i] = (byte) (random.nextInt(4) > 0 ? '0' + random.nextInt(10) : "..-,e+ /:".charAt(random.nextInt(9)));
        }
        int to = 1 + random.nextInt(text.length);

        long packed = ShortNumber.read(text, 0, to, '.');

        String cell = new String(text, 0, to, UTF_8);
        assertThat(packed != ShortNumber.NONE).isEqualTo(cell.matches("-?(?=.{1,8}$)\\d*\\.?\\d+"));
        if (packed != ShortNumber.NONE) {
            assertThat(Double.valueOf(ShortNumber.toDouble(packed))).isEqualTo(Double.valueOf(cell));
            assertThat(Float.valueOf(ShortNumber.toFloat(packed))).isEqualTo(Float.valueOf(cell));
            assertThat(ShortNumber.toLong(packed))
                    .isEqualTo(new BigDecimal(cell).unscaledValue().longValue());
        }
    }

    /** Returns each record's line and fields, or nothing if the quotes do not match. */
    private static List<CsvRecord> own(String text, char delimiter) {
        byte[] bytes = text.getBytes(UTF_8);
        CsvFields fields = new CsvFields(delimiter, '"', false, false, Integer.MAX_VALUE);
        List<CsvRecord> records = new ArrayList<>();
        for (int at = 0, line = 1; at < bytes.length; line += 1 + fields.breaks) {
            int end = fields.split(bytes, at, bytes.length);
            if (fields.fault != CsvFields.Fault.NONE) {
                return List.of();
            }
            records.add(new CsvRecord(line, fields.strings()));
            int[] bounds = new int[2 * fields.count];
            if (new CsvFields(delimiter, '"', false, false, fields.count).splitPlain(bytes, at, end, bounds, 0)) {
                assertThat(IntStream.range(0, fields.count)
                                .mapToObj(i -> Bytes.text(bytes, bounds[2 * i], bounds[2 * i + 1])))
                        .isEqualTo(fields.strings());
            }
            at = RowCutter.afterBreak(bytes, end, bytes.length);
        }
        return records;
    }

    private static List<CsvRecord> byLibrary(String text, char delimiter) {
        try {
            return CsvReader.builder()
                    .fieldSeparator(delimiter)
                    .skipEmptyLines(false)
                    .allowUnclosedQuote(false)
                    .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                    .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                    .ofCsvRecord(text)
                    .stream()
                    .map(record -> new CsvRecord(record.getStartingLineNumber(), record.getFields()))
                    .toList();
        } catch (CsvParseException e) {
            return List.of();
        }
    }
}
