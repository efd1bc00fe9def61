package dev.millrace.xgboost;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One column's part of a matrix. The component names are part of the stored format.
 *
 * @param width how many numbers a row has, or 0 for a category
 * @param categories by code
 * @param origin see {@link LargeNumbers}. Format 1 has none, which reads as 0
 */
record Feature(String column, int width, List<String> categories, long origin) {
    int places(boolean oneHot) {
        return width > 0 ? width : oneHot ? categories.size() : 1;
    }

    Stream<String> names(boolean oneHot) {
        if (width == 0 && oneHot) {
            return categories.stream().map(category -> column + "=" + category);
        }
        return width <= 1 ? Stream.of(column) : IntStream.range(0, width).mapToObj(i -> column + "_" + i);
    }

    Stream<String> types(boolean oneHot) {
        return Collections.nCopies(places(oneHot), width == 0 && !oneHot ? "c" : "q").stream();
    }
}
