package dev.millrace.cli;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The library's messages name builder methods, and in the command the same settings are options. */
final class Advice {

    private static final Pattern SETTING = Pattern.compile(
            "\\b(columns|columnType|columnNames|missing|format|encoding|delimiter|decimalMark|dateOrder|twoDigitYearsFrom|backslashEscapes|header|quoted|skipLines|allowHosts)\\((\\.\\.\\.|true|false|\\d*)\\)");

    private static final Pattern JAVA_STRING = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"");

    /** It is the message's last remedy. An earlier one would be the text of a record. */
    private static final Pattern PASSING_OVER = Pattern.compile(
            "set badRecords\\(BadRecords\\.FAIL\\.passingOver\\(((?:" + JAVA_STRING + "(?:, )?)++)\\)\\)$");

    private Advice() {}

    /** Rewrites the settings that a message names as options. */
    static String asOptions(String message) {
        return SETTING.matcher(withPassOver(message.replaceFirst("\\. Journal\\.in\\(folder\\)[^\"]*$", ""))
                        .replace("allowDataLoss()", "--allow-data-loss")
                        .replace("tls(...)", "--tls")
                        .replace("fromRegistry, avro or protobuf", "--registry, --avro or --protobuf")
                        .replace("set unwrap(...)", "set --unwrap")
                        .replace("bearerToken(...)", "--token-file")
                        .replace("as OBJECT or as ColumnType.map(...)", "with --column-type 'NAME=map<float64>'")
                        .replace(
                                "Encoding.standardized() or Encoding.ids(), or drop it",
                                "--encode COL=number or --encode COL=ids, or --drop it")
                        .replace(
                                "name the classes with the common one first",
                                "give --class-names with the common one first")
                        .replace(
                                "Use the saved features, from Checkpoints.featuresIn, and do not fit again",
                                "If it was started with --module, give that again")
                        .replaceFirst(
                                "set classes\\((\\d+)\\) or regression\\(\\)$", "set --classes $1 or --regression")
                        .replace("read a topic untilEnd()", "set --until-end")
                        .replace("skip them as bad records", "set --skip-bad")
                        .replace("fit on more rows, or name the classes", "check --classes, or raise --warm-up"))
                .replaceAll(setting -> "--"
                        + setting.group(1).replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT)
                        + (setting.group(2).equals("...") || setting.group(2).isEmpty() ? "" : " " + setting.group(2)));
    }

    /** Turns each Java string into an argument that a shell takes as it is. */
    private static String withPassOver(String message) {
        return PASSING_OVER
                .matcher(message)
                .replaceAll(call -> Matcher.quoteReplacement(JAVA_STRING
                        .matcher(call.group(1))
                        .results()
                        .map(text -> text.group(1).replaceAll("\\\\(.)", "$1").replace("'", "'\\''"))
                        .collect(Collectors.joining("' --pass-over '", "run again with --pass-over '", "'"))));
    }
}
