package dev.millrace.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.testkit.SourceContract;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Cells and first rows as published tables have them. */
class CsvTypesTest {
    @TempDir
    Path folder;

    /** A tilde ends a line. */
    private FileSource.Builder csv(String lines) throws IOException {
        return FileSource.of(Files.writeString(folder.resolve("data.csv"), lines.replace('~', '\n')));
    }

    private Column column(String cells) throws IOException {
        return csv("a,b~" + cells.replace("~", ",x~") + ",x").build().load().column("a");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
  1.5~NA~N/A~#N/A~NULL~None~?~--~—~2   | float64      | [1.5, null, null, null, null, null, null, null, null, 2.0]
  1~n/a~3                              | int64        | [1, null, 3]
  1~NaN~-                              | float64      | [1.0, NaN, null]
  true~NA~nan~False                    | bool         | [true, null, null, false]
  2024-03-14~NaT~?                     | timestamp[s] | [2024-03-14T00:00, null, null]
  12/15/00~8/2/17                      | timestamp[s] | [2000-12-15T00:00, 2017-08-02T00:00]
  28-May-15~1-Jun-99                   | timestamp[s] | [2015-05-28T00:00, 1999-06-01T00:00]
  NA~DE~None~-                         | string       | [NA, DE, None, -]
  NA~None                              | string       | [NA, None]
  007~NA                               | string       | [007, NA]
  19.01%~-3 %~NA                       | float64      | [19.01, -3.0, null]
  $5~"$1,200"~($3)~-$4~$-6~0           | int64        | [5, 1200, -3, -4, -6, 0]
  "$1,200"~"$3,400"                    | int64        | [1200, 3400]
  2.5 €~3.25 €                         | float64      | [2.5, 3.25]
  1~(2)~3.5-                           | float64      | [1.0, -2.0, -3.5]
  "1,234"~987                          | int64        | [1234, 987]
  1-2~(a)~--3                          | string       | [1-2, (a), --3]
  1~2~3+~3+                            | string       | [1, 2, 3+, 3+]
  """)
    void aColumn_holdsWhatItsCellsSay(String cells, String type, String values) throws IOException {
        Column column = column(cells);
        assertThat(column.type()).hasToString(type);
        assertThat(column.toList()).hasToString(values);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
  0.5~**~0.7~**~0.1           | and here "**"; correct it, set missing(...)
  47%~30%~<1%~<1%             | and here "<1%"
  1~2~#DIV/0!~#DIV/0!         | and here "#DIV/0!"
  $5~€6                       | "€6", which has another sign
  5%~0.06                     | "0.06", which has another sign
  "1,234"~"2,718"             | "1,234" is ambiguous; set decimalMark(...)
  10.15.17~11.16.11           | is ambiguous; set twoDigitYearsFrom(...)
  1.200 €~950 €               | is ambiguous; set decimalMark(...)
  24/03/14~25/03/14           | is ambiguous; set twoDigitYearsFrom(...)
  7/1/62~8/15/64              | is ambiguous; set twoDigitYearsFrom(...)
  """)
    void aColumnInDoubt_asks(String cells, String message) {
        assertThatThrownBy(() -> column(cells)).hasMessageContaining(message);
    }

    @Test
    void oneMessage_listsEveryColumnInDoubt_andItsAdviceWorks() throws IOException {
        String table = "a,b,c,d~1.5,2,03/04/2024,x~2.5,3,05/06/2024,y~**,*,07/08/2024,z";

        assertThatThrownBy(() -> csv(table).build())
                .hasMessageContainingAll(
                        "line 4: column \"a\"",
                        "Likewise \"b\" with \"*\"",
                        "column \"c\"",
                        "dateOrder(...)",
                        "these 3 columns");
        assertThatThrownBy(() -> csv("a,b~03/04/2024,28-May-55").build().load())
                .hasMessageContainingAll("dateOrder", "twoDigitYearsFrom", "these 2 columns");
        assertThat(csv(table).columns("d").build().load()).hasSize(3);
        assertThat(csv(table)
                        .missing("**", "*")
                        .dateOrder(DateOrder.DAY_FIRST)
                        .build()
                        .load()
                        .get(2))
                .hasToString("{a=null, b=null, c=2024-08-07T00:00, d=z}");
    }

    @Test
    void aTwoDigitYear_isInTheStatedCentury_andNeverSilentlyInTheFuture() throws IOException {
        String table = "a,b~7/1/62,x~8/15/29,y";

        assertThat(csv(table).twoDigitYearsFrom(1930).build().load().column("a").toList())
                .hasToString("[1962-07-01T00:00, 2029-08-15T00:00]");
        assertThatThrownBy(() ->
                        csv(table).dateOrder(DateOrder.MONTH_FIRST).build().load())
                .hasMessageContainingAll("7/1/62", "twoDigitYearsFrom");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
  5.1,3.5,setosa~4.9,3,iris                      | [column0, column1, column2] | 2
  red,round,yes~blue,flat,no~red,flat,yes        | [column0, column1, column2] | 3
  Alice,30~Bob,25~Cy,41                          | [column0, column1]          | 3
  2024-03-14,NA~2024-03-15,2                     | [column0, column1]          | 2
  0,1,great~1,1,poor~1,0,fine                    | [column0, column1, column2] | 3
  ,0~0,1.5~1,0.5                                 | [column0, 0]                | 2
  country,2019,2020~Peru,1.5,2.5~Chile,3,4       | [country, 2019, 2020]       | 2
  district,2021~AK-1,14.6~AL-1,31.9              | [district, 2021]            | 2
  name,age,100~Jo,3,99~Al,4,101                  | [name, age, 100]            | 2
  place,2024-03-14~Rome,3~Oslo,4                 | [place, 2024-03-14]         | 2
  id,400.5,401,401.5~a,0.1,0.3,0.2~b,0.2,0.1,0.3 | [id, 400.5, 401, 401.5]     | 2
  0,1,2~1,0,1~0,2,2                              | [0, 1, 2]                   | 2
  type,name~type,Jo~kind,Al                      | [type, name]                | 2
  a,b~x,y~a,b~z,w                                | [a, b]                      | 3
  a,b,~1,2,3~4,5,6                               | [a, b, column2]                | 2
  """)
    void theFirstRow_isAHeaderUnlessItIsPlainlyData(String lines, String names, int size) throws IOException {
        Rows rows = csv(lines).build().load();
        assertThat(rows.schema().names()).hasToString(names);
        assertThat(rows).hasSize(size);
    }

    @Test
    void columnsCanBeNamed_andAFirstRowInDoubtAsks() throws IOException {
        assertThat(csv("1.5,a~2.5,b").columnNames("x", "y").build().load())
                .hasToString("2 rows of x: float64, y: string");
        assertThat(csv("p,q~1.5,a").columnNames("x", "y").build().load())
                .hasToString("1 rows of x: float64, y: string");
        assertThatThrownBy(() -> csv("1.5,a").columnNames("x").header(false).build())
                .hasMessageContaining("has 2 columns");
        assertThatThrownBy(() -> csv("Jo,Oslo~Al,Rome").columnNames("x", "y").build())
                .hasMessageContaining("header(false)");
        assertThatThrownBy(() -> csv("a,~1,2~3,4").build()).hasMessageContaining("skipLines");
        assertThatThrownBy(() -> csv("World,8000000~Nauru,12~Tuvalu,11").build())
                .hasMessageContaining("header(false)");
    }

    @Test
    void aSecondHeader_isNamedAsOne() throws IOException {
        String table = ",Share of searches,,~town,a,b,c~x,1,2,3~y,4,5,6";
        assertThatThrownBy(() -> csv(table).build())
                .hasMessageContainingAll("line 2", "second line of names", "skipLines(1)");
        assertThat(csv(table).skipLines(1).build().load().get(0)).hasToString("{town=x, a=1, b=2, c=3}");
    }

    @Test
    void backslashes_escapeOnRequest() throws IOException {
        String table = "id,text~1,\"say \\\"hi\\\", \\\\\"~2,\"C:\\dir\"";
        assertThatThrownBy(() -> csv(table).build()).hasMessageContainingAll("line 2", "backslashEscapes()");
        assertThat(csv(table).backslashEscapes().build().load().column("text").toList())
                .containsExactly("say \"hi\", \\", "C:\\dir");
    }

    @Test
    void declaredListsAndMaps_areReadFromCells() throws IOException {
        FileSource source = csv("v,tags,m~\"[0.5, 2]\",\"['a', 'b']\",\"{'k': 1}\"~NA,[],~\"[1, 2, 3]\",[],{}")
                .columnType("v", ColumnType.dense(ElementType.FLOAT32, 2))
                .columnType("tags", new ColumnType.ListOf(ColumnType.STRING))
                .columnType("m", ColumnType.map(ColumnType.INT32))
                .build();
        List<Row> rows = SourceContract.check(source, 1);

        assertThat(rows).map(row -> row.get("v")).containsExactly(Tensor.of(new float[] {0.5f, 2}), null);
        assertThat(rows)
                .map(row -> row.get("tags") + " " + row.get("m"))
                .containsExactly("[a, b] [{key=k, value=1}]", "[] null");
    }

    @Test
    void aWrongEncodingOrAHiddenCompression_isNamed() throws IOException {
        Path file = Files.writeString(folder.resolve("mac.csv"), "name,x\nFrançois,1\n", Charset.forName("x-MacRoman"));
        assertThatThrownBy(() -> FileSource.of(file)
                        .encoding(Charset.forName("windows-1252"))
                        .build())
                .hasMessageEndingWith("such as x-MacRoman from Excel on a Mac, UTF-16");
        assertThat(FileSource.of(file)
                        .encoding(Charset.forName("x-MacRoman"))
                        .build()
                        .load()
                        .get(0)
                        .get("name"))
                .isEqualTo("François");

        Files.write(file, Zstd.compress("a,b\n1,2\n".repeat(50).getBytes(UTF_8)));
        assertThatThrownBy(() -> FileSource.of(file).build()).hasMessageContaining("add .zst");
    }

    @Property(seed = "5", tries = 500)
    void anAmount_isTheSameInEverySpelling(@ForAll int cents, @ForAll @IntRange(max = 5) int style) {
        BigDecimal amount = BigDecimal.valueOf(cents, 2);
        String digits = String.format(Locale.ROOT, style % 2 == 0 ? "%,.2f" : "%.2f", amount.abs());
        String text = List.of("($%s)", "$(%s)", "-£ %s", "%s €-", "%s%%-", "−%s %%")
                .get(style)
                .formatted(digits);
        text = cents < 0 ? text : text.replaceAll("[-−()]", "");

        assertThat(Column.of(ColumnType.FLOAT64, List.of(text)).get(0)).isEqualTo(amount.doubleValue());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Ann,Lee,2000~Bo,Ng,10~Cy,Oz,90",
                "Ann,Lee,25000~Bo,Ng,10~Cy,Oz,90",
                "item,1,2,3~a,4,0,2~b,1,5,3",
                "0,1,3,4~0.5,2.5,1.5,3.5~1.5,0.5,4.5,2.5"
            })
    void aFirstRowThatMayBeEither_asks(String lines) {
        assertThatThrownBy(() -> csv(lines).build()).hasMessageContaining("header(false)");
    }

    @Test
    void betweenTabs_aCommaMayMarkDecimals() {
        assertThatThrownBy(() -> csv("a\tb~1,250\tx~2\ty").build().load()).hasMessageContaining("decimalMark");
    }
}
