# What the plots share. `name` is the data file without its suffix, such as scaling-call.
data = name.'.dat'
group = name[strstrt(name, '-') + 1:*]
set border 3 linecolor '#666666'
set tics nomirror out
set grid linecolor '#dddddd' linetype 1
colours = '#000000 #d62728 #ff7f0e #8c564b #1f77b4 #17becf #2ca02c #9467bd #e377c2 #7f7f7f #bcbd22'
shapes = '7 5 9 11 13 6 4 8 10 12'
do for [i = 1:20] {
    set linetype i linecolor word(colours, (i - 1) % 11 + 1) linewidth 1.8 \
        pointtype int(word(shapes, (i - 1) % 10 + 1)) pointsize 0.7
}
