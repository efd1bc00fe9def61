package dev.millrace.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.files.internal.text.TextInput;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.text.NumberText;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvTest {
    private static final String CLEAN = """
            id,name,price,day
            1,Zoë,2.5,2024-03-14
            2,"Bob, ""B""\",1234.75,2024-04-02
            3,"two
            lines",-0.125,2023-12-25
            """;

    @TempDir
    Path folder;

    private FileSource.Builder csv(String text) throws IOException {
        return FileSource.of(Files.writeString(folder.resolve("data.csv"), text));
    }

    private List<Object> column(FileSource.Builder source) {
        return source.build().load().column("a").toList();
    }

    static Stream<String> savedOtherwise() {
        String semicolons = CLEAN.replaceAll(",(?! )", ";");
        return Stream.of(
                semicolons,
                semicolons.replace('.', ','),
                semicolons.replace('.', ',').replace("1234", "1.234"),
                semicolons.replace('.', ',').replace("1234", "1\u00A0234"),
                "sep=;\n" + semicolons,
                CLEAN.replaceAll(",(?! )", "\t"),
                CLEAN.replaceAll(",(?! )", "|"),
                CLEAN.replaceAll(",(?! )", ", "),
                "\uFEFF" + CLEAN,
                CLEAN.replaceAll("(?<!two)\n", "\r\n"),
                CLEAN.replaceAll("(?<!two)\n", "\r"),
                CLEAN.strip(),
                "\n" + CLEAN.replace("\n2,", "\n\n   \n2,") + "\n,,,\n,,,\n\n",
                CLEAN.replaceAll("(?<!two)\n", ",\n"),
                "Sales report\n" + CLEAN,
                "Sales report,,,\n,,,\n" + CLEAN,
                "Exported,yesterday\nBy,the shop\n\n" + CLEAN,
                "# Exported, by the shop\n# Source: till\n" + CLEAN,
                CLEAN.replace("1234.75", "\"1,234.75\"")
                        .replace("-0.125", "\u22121.25E-1")
                        .replace(",2.5,", ", 2.5 ,"),
                CLEAN.replaceAll("(\\d{4})-(\\d\\d)-(\\d\\d)", "$3/$2/$1"),
                CLEAN.replaceAll("(\\d{4})-0?(\\d+)-0?(\\d+)", "$2/$3/$1"),
                CLEAN.replaceAll("(\\d{4})-(\\d\\d)-(\\d\\d)", "$3.$2.$1"),
                CLEAN.replaceAll("(\\d{4})-(\\d\\d)-(\\d\\d)", "$1/$2/$3 12:00 AM"),
                CLEAN.replace("2024-03-14", "14 Mar 2024")
                        .replace("2024-04-02", "\"April 2, 2024\"")
                        .replace("2023-12-25", "25-Dec-2023"));
    }

    @ParameterizedTest
    @MethodSource("savedOtherwise")
    void aFileAsPeopleSaveIt_matchesTheCleanOne(String text) throws IOException {
        Rows rows = csv(text).build().load();

        assertThat(rows.schema()).hasToString("id: int64, name: string, price: float64, day: timestamp[s]");
        assertThat(rows)
                .map(Row::toString)
                .containsExactly(
                        "{id=1, name=Zoë, price=2.5, day=2024-03-14T00:00}",
                        "{id=2, name=Bob, \"B\", price=1234.75, day=2024-04-02T00:00}",
                        "{id=3, name=two\nlines, price=-0.125, day=2023-12-25T00:00}");
    }

    @Test
    void aLateDecimal_makesTheWholeColumnFloat() throws IOException {
        List<Object> values = column(csv("a\n" + "1\n".repeat(60_000) + "2.5\n"));
        assertThat(values).hasSize(60_001).startsWith(1.0).endsWith(2.5);
    }

    @Test
    void nanosecondsAndLargeNumbers_stayExact() throws IOException {
        assertThat(csv("a\n2021-03-04T05:06:07.000000891Z\n")
                        .build()
                        .load()
                        .column("a")
                        .toLongArray())
                .containsExactly(1614834367000000891L);
        assertThat(column(csv("a\n9007199254740995\n\n7\n\n"))).containsExactly(9007199254740995L, null, 7L);
        assertThat(column(csv("a\n-9223372036854775808\n"))).containsExactly(Long.MIN_VALUE);
        assertThat(column(csv("a\n1\n9223372036854775808\n"))).containsExactly("1", "9223372036854775808");
    }

    @Property(seed = "7", tries = 2000)
    void numbers_takeTheNearestValue(
            @ForAll long digits,
            @ForAll @IntRange(max = 62) int shift,
            @ForAll @IntRange(min = 1, max = 20) int scale) {
        String text = BigDecimal.valueOf(digits >> shift, scale).toPlainString();
        NumberText number = new NumberText();

        assertThat(number.read(text.getBytes(UTF_8), 0, text.length(), '.')).isTrue();
        assertThat(number.toDouble()).isEqualTo(Double.parseDouble(text));
        assertThat(number.toFloat()).isEqualTo(Float.parseFloat(text));
    }

    @Test
    void text_staysAsWritten() throws IOException {
        assertThat(column(csv("a,b\nnull,1\nNA,2\n007,3\n\"\",4\n,5\n x ,6\n")))
                .containsExactly("null", "NA", "007", "", null, " x ");
        assertThat(column(csv("a\n12\n007\n"))).containsExactly("12", "007");
    }

    @Test
    void markers_arePerColumn() throws IOException {
        Rows rows = csv("a,b\n1,NA\nNA,x\n?,?\n")
                .missingIn("a", "NA")
                .missing("?")
                .build()
                .load();
        assertThat(rows).map(Row::toString).containsExactly("{a=1, b=NA}", "{a=null, b=x}", "{a=null, b=null}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    a,b,c/1,2,3/4,5/6,7,8      | line 3: the row has 2 fields
                    a,b,c/4,5/6,7,8            | line 2: the row has 2 fields
                    a,b/"x/y",2/3,4,5          | line 4: the row has 3 fields
                    a,b/1,"x/2,y/3,z           | line 2: the quotes do not match
                    a,b/1,"x"y/2,z             | line 2: the quotes do not match
                    a,b/1,x/2,y/about 3,z      | line 4: column "a": it holds numbers
                    a,b/"1,234",x              | line 2: column "a": the number "1,234" is ambiguous; set decimalMark(
                    a;b/1.234;x                | line 2: column "a": the number "1.234" is ambiguous
                    a,b/"1,2",x                | line 2: column "a": the number "1,2" is ambiguous
                    a/2.5/9007199254740995     | line 3: column "a": "9007199254740995" has no exact float64
                    a/1e999                    | line 2: column "a": "1e999" has no exact float64
                    a,b/1,2/3,4/Total,6        | line 4: column "a": it holds numbers
                    """)
    void whatIsMalformedOrInDoubt_namesFileLineAndCause(String lines, String message) {
        assertThatThrownBy(() -> csv(lines.replace('/', '\n')).build().load())
                .hasMessageStartingWith(folder.resolve("data.csv") + ", " + message);
    }

    @Test
    void anAmbiguousDate_isSettledByAnOptionOrAnotherColumn() throws IOException {
        assertThatThrownBy(() -> column(csv("a\n03/04/2024\n")))
                .hasMessageContainingAll("line 2", "03/04/2024", "dateOrder");
        assertThatThrownBy(() -> column(csv("a\n23/04/24\n"))).hasMessageContaining("twoDigitYearsFrom");
        assertThat(column(csv("a\n03/04/2024\n").dateOrder(DateOrder.MONTH_FIRST)))
                .hasToString("[2024-03-04T00:00]");
        assertThat(column(csv("a\n03/04/24\n").dateOrder(DateOrder.DAY_FIRST))).hasToString("[2024-04-03T00:00]");
        assertThat(column(csv("a,b\n03/04/2024,13/04/2024\n"))).hasToString("[2024-04-03T00:00]");
    }

    @Test
    void options_settleTheRest() throws IOException {
        assertThat(column(csv("a;b\n2,5;x\n"))).containsExactly(2.5);
        assertThat(column(csv("a;b\n1.234;x\n").decimalMark(','))).containsExactly(1234L);
        assertThat(column(csv("a;b\n1.234;x\n").decimalMark('.'))).containsExactly(1.234);
        assertThat(column(csv("a,b\n1,x\nNA,y\n").columnType("a", ColumnType.STRING)))
                .containsExactly("1", "NA");
        assertThat(column(csv("x,y\na,b\n1,2\n").skipLines(1))).containsExactly(1L);
        assertThat(csv("1,2\n3,4\n")
                        .header(false)
                        .build()
                        .load()
                        .column("column1")
                        .toList())
                .containsExactly(2L, 4L);
        assertThat(csv(",a,a\n0,1,2\n").build().load().schema().names()).containsExactly("column0", "a", "a_2");
    }

    @Test
    void declaredTypes_areHeldExactly() throws IOException {
        Schema schema = Schema.of("b", ColumnType.FLOAT32).with("a", ColumnType.dense(ElementType.UINT8));
        FileSource source = csv("a,b,c\n255,0.1,x\n2.0,1,y\n").schema(schema).build();

        assertThat(source.load()).map(Row::toString).containsExactly("{b=0.1, a=255}", "{b=1.0, a=2}");
        assertThatThrownBy(() -> csv("a,b\n2.5,1\n").schema(schema).build().load())
                .hasMessageContaining("line 2: column \"a\": \"2.5\" has no exact uint8");
        assertThatThrownBy(() -> csv("a,b\n256,1\n").schema(schema).build().load())
                .hasMessageContaining("has no exact uint8");
        assertThatThrownBy(() -> csv("a,c\n1,1\n").schema(schema).build())
                .hasMessageContaining("no column \"b\"; its columns are \"a\", \"c\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"windows-1252", "UTF-16", "UTF-16LE"})
    void anotherEncoding_namesTheOption(String name) throws IOException {
        Path file = Files.writeString(folder.resolve("data.csv"), "a\nZoë\n", Charset.forName(name));

        assertThatThrownBy(() -> FileSource.of(file).build()).hasMessageContaining("is not UTF-8 text; set encoding(");
        assertThat(column(FileSource.of(file).encoding(Charset.forName(name)))).containsExactly("Zoë");
    }

    @Test
    void gzip_isReadAndItsEndIsChecked() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(("a\tb\n" + "1\t2\n".repeat(100_000)).getBytes(UTF_8));
        }
        Path file = Files.write(folder.resolve("data.tsv.gz"), bytes.toByteArray());
        assertThat(column(FileSource.of(file))).hasSize(100_000);

        Files.write(file, Arrays.copyOf(bytes.toByteArray(), bytes.size() - 30));
        assertThatThrownBy(() -> FileSource.of(file).build()).hasMessageContaining("cut short");
    }

    @Test
    void aRowPastTheLimit_isRefused() {
        String half = "x".repeat(TextInput.MAX_ROW / 2 + 1);
        assertThatThrownBy(() -> csv("a,b\n1,2\n" + half + "," + half).build())
                .hasMessageContaining("line 3: the row is longer");
        assertThatThrownBy(() -> csv("a,b\n1,2\n\"" + half + half).build())
                .hasMessageContaining("line 3: the row is longer");
    }

    @Test
    void anEmptyFile_isAnError_andABareHeaderHasNoRows() throws IOException {
        assertThatThrownBy(() -> csv("").build()).hasMessageEndingWith("is empty");
        assertThat(csv("a,b\n").build().load()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"# Exported, by the shop\na,b\n1,2\n", "Sales\na|b\n1|2\n", "Sales\n,a\n0,1\n"})
    void aTitleAsWideAsTheTable_orAboveAnOddHeader_isLeftOut(String text) throws IOException {
        assertThat(column(csv(text))).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\nSmith; Jo\nDoe; Al\n", "a\nyes\nwell, no\n", "Sales, north\n\na,b\n1,2\n3,4\n"})
    void aHeaderThatIsInDoubt_isRefused(String text) {
        assertThatThrownBy(() -> column(csv(text))).hasMessageContaining("skipLines");
    }

    @Test
    void oneColumn_keepsItsCommas_givenATsvNameOrTheDecimalMark() throws IOException {
        assertThat(column(FileSource.of(Files.writeString(folder.resolve("a.tsv"), "a\nx,y\nz,w\n"))))
                .containsExactly("x,y", "z,w");
        assertThat(column(csv("a\n1,5\n2,25\n").decimalMark(','))).containsExactly(1.5, 2.25);
    }

    @Test
    void addresses_areNoNumbers() throws IOException {
        assertThat(column(csv("a;b\n192.168.100.200;1\n172.217.168.110;2\n")))
                .containsExactly("192.168.100.200", "172.217.168.110");
    }

    @Test
    void quotes_canBePlainText() throws IOException {
        String text = "a\tb\n\"so\" he said\t1\n\"open\t2\n";
        assertThatThrownBy(() -> column(csv(text))).hasMessageContaining("quoted(false)");
        assertThat(column(csv(text).quoted(false))).containsExactly("\"so\" he said", "\"open");
    }

    @Test
    void dottedDates_haveTheDayFirstUnlessStatedOrShown() throws IOException {
        LocalDateTime march4 = LocalDateTime.parse("2024-03-04T00:00");
        assertThat(column(csv("a\n04.03.2024\n"))).containsExactly(march4);
        assertThat(column(csv("a\n03.04.2024\n").dateOrder(DateOrder.MONTH_FIRST)))
                .containsExactly(march4);
        assertThat(column(csv("a\n03.04.2024\n03.14.2024\n"))).startsWith(march4);
        assertThat(column(csv("a,b\n03.04.2024,03.25.2024\n"))).containsExactly(march4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"14/03/24", "14.03.24"})
    void aTwoDigitYear_needsConfirming(String date) throws IOException {
        assertThatThrownBy(() -> column(csv("a\n" + date))).hasMessageContaining("twoDigitYearsFrom");
        assertThat(column(csv("a\n" + date).dateOrder(DateOrder.DAY_FIRST)))
                .containsExactly(LocalDateTime.parse("2024-03-14T00:00"));
    }
}
