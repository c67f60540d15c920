# Percentiles of single operations, a row for each case. The fifth column is the timer's cost.
load 'style.gp'
stats data using 2:4 nooutput
rows = STATS_records
set terminal svg size 860,140 + 26 * rows font 'sans-serif,13' noenhanced background '#ffffff'
set output name.'.svg'
set title group.': latency of one operation'
set logscale x
set format x '%.0f'
set xrange [10**floor(log10(STATS_min_x)):STATS_max_y * 1.5]
set yrange [rows - 0.5:-0.5]
set xlabel 'ns, the timer included'
set key outside right top reverse Left samplen 2
plot data using 2:0:($4 - $2):(0) with vectors nohead linecolor '#999999' notitle, \
    '' using 5:($0 - 0.5):(0):(1) with vectors nohead linecolor '#666666' dashtype 2 \
        title 'timer alone', \
    '' using 4:0 with points linetype 2 pointsize 0.9 title 'p99.9', \
    '' using 3:0 with points linetype 5 pointsize 0.9 title 'p99', \
    '' using 2:0:yticlabels(1) with points linetype 1 pointsize 0.7 title 'p50'
