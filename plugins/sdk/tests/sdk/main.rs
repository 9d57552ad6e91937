mod budget;
mod params;
