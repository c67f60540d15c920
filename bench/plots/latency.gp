# Percentiles, a row for each case.
load 'style.gp'
seconds(number) = column(number) / 1e9
highest(unused) = seconds(valid(4) ? 4 : 3)
stats data using (seconds(2)) nooutput name 'LOW'
stats data using (highest(0)) nooutput name 'HIGH'
rows = HIGH_records
set terminal svg size 860,140 + 26 * rows font 'sans-serif,13' noenhanced background '#ffffff'
set output name.'.svg'
set title group.': latency of one operation'
set logscale x
set format x '%.0s %cs'
set xrange [LOW_min / 1.6:HIGH_max * 1.6]
eval label_axis('x', LOW_min, HIGH_max)
set yrange [rows - 0.5:-0.5]
set xlabel 'from small batches, net of the timer'
set key outside right top reverse Left samplen 2
plot data using (seconds(2)):0:(highest(0) - seconds(2)):(0) \
        with vectors nohead linecolor '#999999' notitle, \
    '' using (seconds(4)):0 with points linetype 1 pointtype 5 pointsize 0.9 title 'p99.9', \
    '' using (seconds(3)):0 with points linetype 2 pointtype 13 pointsize 0.9 title 'p99', \
    '' using (seconds(2)):0:yticlabels(1) with points linetype 4 pointtype 7 pointsize 0.6 title 'p50'
