package dev.millrace.streams.internal.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.deser.std.NumberDeserializers;
import com.fasterxml.jackson.databind.deser.std.PrimitiveArrayDeserializers;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.storage.Elements;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.function.Function;

/** Readers for the types that Jackson lacks, or would read with a guess. */
final class ExactDeserializers {
    private ExactDeserializers() {}

    static SimpleModule module() {
        return new SimpleModule()
                .setDeserializerModifier(new BeanDeserializerModifier() {
                    @Override
                    public JsonDeserializer<?> modifyDeserializer(
                            DeserializationConfig config, BeanDescription bean, JsonDeserializer<?> standard) {
                        ElementType element = Elements.typeOf(MethodType.methodType(bean.getBeanClass())
                                .unwrap()
                                .returnType());
                        return element == null ? standard : new AlsoFromText(standard, element);
                    }
                })
                .addDeserializer(float[].class, new FloatArrays())
                .addDeserializer(double[].class, new DoubleArrays())
                .addDeserializer(BigInteger.class, new BigIntegers())
                .addDeserializer(
                        Instant.class,
                        new Iso<>(text -> ZonedDateTime.parse(text).toInstant()))
                .addDeserializer(ZonedDateTime.class, new Iso<>(ZonedDateTime::parse))
                .addDeserializer(OffsetDateTime.class, new Iso<>(OffsetDateTime::parse))
                .addDeserializer(LocalDateTime.class, new Iso<>(LocalDateTime::parse))
                .addDeserializer(LocalTime.class, new Iso<>(LocalTime::parse))
                .addDeserializer(Duration.class, new Iso<>(Duration::parse))
                .addDeserializer(
                        Date.class,
                        new Iso<>(text -> Date.from(ZonedDateTime.parse(text).toInstant())))
                .addDeserializer(LocalDate.class, new Iso<>(LocalDate::parse));
    }

    /** Protobuf's JSON and JavaScript write 64-bit numbers as text. */
    private static final class AlsoFromText extends DelegatingDeserializer {
        private static final long serialVersionUID = 1;
        private final ElementType element;

        AlsoFromText(JsonDeserializer<?> standard, ElementType element) {
            super(standard);
            this.element = element;
        }

        @Override
        protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> standard) {
            return new AlsoFromText(standard, element);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            if (!parser.hasToken(JsonToken.VALUE_STRING)) {
                return super.deserialize(parser, context);
            }
            try {
                Object value = Column.of(ColumnType.dense(element), List.of(parser.getText()))
                        .get(0);
                return value != null ? value : getNullValue(context);
            } catch (DataException e) {
                throw JsonMappingException.from(parser, e.problem(), e);
            }
        }
    }

    /** Features are mostly these, and Jackson's own reader spends more on each element than parsing it takes. */
    private static final class FloatArrays extends JsonDeserializer<float[]> {
        @Override
        public float[] deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            if (!parser.isExpectedStartArrayToken()) {
                return (float[]) context.handleUnexpectedToken(float[].class, parser);
            }
            float[] values = new float[64];
            int count = 0;
            try {
                for (JsonToken token = parser.nextToken();
                        token != JsonToken.END_ARRAY;
                        token = parser.nextToken(), count++) {
                    values = count < values.length ? values : Arrays.copyOf(values, 2 * count);
                    values[count] =
                            token == JsonToken.VALUE_NUMBER_FLOAT ? parser.getFloatValue() : other(parser, context);
                }
            } catch (JsonMappingException e) {
                throw JsonMappingException.wrapWithPath(e, values, count);
            }
            return count == values.length ? values : Arrays.copyOf(values, count);
        }

        private static float other(JsonParser parser, DeserializationContext context) throws IOException {
            return parser.hasToken(JsonToken.VALUE_NULL)
                    ? context.<Float>reportInputMismatch(float.class, "FAIL_ON_NULL_FOR_PRIMITIVES")
                    : context.readValue(parser, float.class);
        }
    }

    /** Jackson would also take a string, as Base64. */
    private static final class DoubleArrays extends JsonDeserializer<double[]> {
        private static final JsonDeserializer<?> STANDARD = PrimitiveArrayDeserializers.forType(double.class);

        @Override
        public double[] deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            return (double[])
                    (parser.isExpectedStartArrayToken()
                            ? STANDARD.deserialize(parser, context)
                            : context.handleUnexpectedToken(double[].class, parser));
        }
    }

    private static final class BigIntegers extends NumberDeserializers.BigIntegerDeserializer {
        private static final long serialVersionUID = 1;

        @Override
        public BigInteger deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            if (parser.hasToken(JsonToken.VALUE_NUMBER_FLOAT)
                    && parser.getDecimalValue().stripTrailingZeros().scale() > 0) {
                throw JsonMappingException.from(parser, parser.getText() + " is not a whole number");
            }
            return super.deserialize(parser, context);
        }
    }

    /** Times are text. A bare number could be seconds or milliseconds, and a wrong guess would go unnoticed. */
    private static final class Iso<T> extends JsonDeserializer<T> {
        private final Function<String, T> parse;

        Iso(Function<String, T> parse) {
            this.parse = parse;
        }

        @Override
        public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            try {
                return parse.apply(parser.getText());
            } catch (DateTimeException e) {
                throw JsonMappingException.from(
                        parser,
                        "expected an ISO 8601 time of the declared kind, got " + parser.getText()
                                + "; declare a long for a number",
                        e);
            }
        }
    }
}
